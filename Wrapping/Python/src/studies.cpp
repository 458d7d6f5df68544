#include <nanobind/stl/filesystem.h>

#include "binding.h"
#include "core/formats/pose_list.h"
#include "core/fusion/fuse.h"
#include "core/motion/by_volume.h"
#include "core/sets/surfaces.h"
#include "core/template/template.h"

namespace cudafilters::python {
namespace {

using MemberFields = std::tuple<std::string, GridFields, std::uint64_t, double, bool>;

RegistrationSettings StudySettings(const nb::dict& options) {
  RegistrationSettings settings;
  settings.transform = Named<TransformModel>(options["transform"], "transform");
  settings.metric = Named<Metric>(options["metric"], "metric");
  settings.smoothness = Number(options["smoothness"], "smoothness");
  return settings;
}

MemberFields SurveyImage(const Call& call, const View& image) {
  Member member;
  call.Run([&](const Context& context) { member = Survey(image.image(), context); });
  return {member.name, FieldsOf(member.geometry), member.fingerprint, member.level, member.isCt};
}

void StartBuilder(TemplateBuilder* place, const Call& call, const std::vector<MemberFields>& surveys,
                  const nb::dict& options) {
  std::vector<Member> members;
  for (const auto& [name, grid, fingerprint, level, isCt] : surveys) {
    members.push_back({name, ToGeometry(grid), fingerprint, level, isCt});
  }
  TemplateSettings settings;
  settings.registration = StudySettings(options);
  settings.rounds = SmallWhole(options["rounds"], "rounds");
  call.Run([&](const Context& context) { new (place) TemplateBuilder(members, settings, context); });
}

nb::object VisitImage(TemplateBuilder& builder, const Call& call, std::size_t member, const View& image) {
  std::optional<RegistrationResult> result;
  call.Run([&](const Context& context) { result = builder.Visit(member, image.image(), context); });
  return result ? nb::object(FoundOf(*result)) : nb::none();
}

void BindBuilder(nb::module_& module) {
  using Builder = TemplateBuilder;
  using Released = nb::call_guard<nb::gil_scoped_release>;
  const auto bytesOf = [](const std::string& text) { return nb::bytes(text.data(), text.size()); };
  nb::class_<Builder>(module, "TemplateBuilder")
      .def("__init__", StartBuilder)
      .def("done", &Builder::Done)
      .def("in_last_pass", &Builder::InLastPass)
      .def("pending", &Builder::Pending)
      .def("visit", VisitImage)
      .def("advance", &Builder::Advance, Released())
      .def("progress", &Builder::Progress)
      .def("grid", [](const Builder& builder) { return FieldsOf(builder.grid()); })
      .def(
          "copy_template", [](const Builder& builder, const View& output) { builder.CopyTemplate(output.output()); },
          Released())
      .def("folders", &Builder::folders)
      .def("left_out", &Builder::LeftOut)
      .def("found",
           [](const Builder& builder) {
             return std::tuple(builder.ReportJson(), builder.Doubtful(), builder.Describe());
           })
      .def("task", [=](const Builder& builder) { return bytesOf(builder.Task()); })
      .def("share", [=](const Builder& builder) { return bytesOf(builder.Share()); })
      .def("take_task",
           [](Builder& builder, const nb::bytes& task) {
             builder.TakeTask({task.c_str(), task.size()});
           })
      .def("merge",
           [](Builder& builder, const nb::bytes& share) {
             builder.Merge({share.c_str(), share.size()});
           })
      .def("checkpoint_is_due", &Builder::CheckpointIsDue)
      .def("write_checkpoint", &Builder::WriteCheckpoint, Released())
      .def("resume", &Builder::Resume, Released());
}

using AtlasFields = std::vector<std::tuple<const View*, const View*, SegmentFields>>;

std::vector<Atlas> ToAtlases(const AtlasFields& given) {
  std::vector<Atlas> atlases;
  for (const auto& [image, labels, segments] : given) {
    atlases.push_back({ImageOf(image).value(), ImageOf(labels).value(), segments});
  }
  return atlases;
}

nb::tuple FuseLabels(const Call& call, const View& image, const AtlasFields& atlases, const View& labels,
                     const View& confidence, const nb::dict& options) {
  const RegistrationSettings settings = StudySettings(options);
  FusionResult result;
  call.Run([&](const Context& context) {
    result = Fuse(image.image(), ToAtlases(atlases), settings, labels.output(), confidence.output(), context);
  });
  return nb::make_tuple(ReportJson(result), !result.doubts.empty(), Describe(result), result.segments);
}

nb::object SurfaceOf(const Call& call, const View& map, bool segmentation, const nb::tuple& options) {
  const std::optional<std::int64_t> label =
      options[0].is_none() ? std::nullopt : std::optional(Whole(options[0], "The label"));
  const auto points = std::make_shared<std::vector<Vec3>>();
  call.Run([&](const Context& context) {
    *points = SurfacePoints(map.image(), segmentation, label, "The label map", context);
  });
  return ArrayOver(points->front().entries.data(), {points->size(), 3}, points);
}

void BindSeries(nb::module_& module) {
  module.def("read_poses", [](const std::string& path, int dimension, const std::string& subject) {
    std::vector<MatrixRows> matrices;
    for (const Affine& pose : formats::ReadPoseList(path, dimension, subject)) {
      matrices.push_back(RowsOf(pose, dimension));
    }
    return matrices;
  });
  module.def("require_poses",
             [](const std::vector<MatrixRows>& matrices, std::int64_t volumes, const std::string& subject) {
               std::vector<Affine> poses(matrices.size());
               std::transform(matrices.begin(), matrices.end(), poses.begin(), ToAffine);
               SeriesTransform(volumes).Append(poses, false, subject);
             });
  module.def("average_volumes", [](const Call& call, const View& series, const View& mean) {
    call.Run([&](const Context& context) { AverageVolumes(series.series(), mean.output(), context); });
  });
}

}  // namespace

void BindStudies(nb::module_& module) {
  module.def("survey", SurveyImage);
  BindBuilder(module);
  module.def("fuse", FuseLabels);
  module.def("surface_points", SurfaceOf);
  BindSeries(module);
}

}  // namespace cudafilters::python
