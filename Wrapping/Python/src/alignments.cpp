#include "binding.h"
#include "core/formats/pose_list.h"
#include "core/motion/motion_report.h"
#include "core/pictures/motion_plot.h"
#include "core/pictures/overlay.h"
#include "core/pictures/point_overlay.h"
#include "core/registration/report.h"
#include "core/resampling/transform_points.h"

namespace cudafilters::python {
namespace {

using Channels = std::vector<std::tuple<const View*, const View*, double>>;

template <class Draw>
nb::object Drawn(const Draw& draw) {
  std::optional<Picture> picture;
  {
    const nb::gil_scoped_release released;
    picture = draw();
  }
  nb::list texts;
  for (const Lettering& line : picture->texts) {
    texts.append(nb::make_tuple(line.x, line.y, line.text, line.colour, static_cast<int>(line.anchor)));
  }
  return nb::make_tuple(ArrayOf(std::move(picture->rgb), {static_cast<std::size_t>(picture->height),
                                                          static_cast<std::size_t>(picture->width), 3}),
                        texts);
}

// The steps and centre of a transform, and those of its inverse.
nb::tuple BothWays(const TransformChain& chain, const TransformChain& inverse, const Affine& linear, const Vec3& centre,
                   int dimension) {
  return nb::make_tuple(StepsOf(chain, dimension), NumbersOf(centre, dimension), StepsOf(inverse, dimension),
                        NumbersOf(linear(centre), dimension));
}

using PointRows = nb::ndarray<const double, nb::ndim<2>, nb::device::cpu>;

std::vector<Vec3> PointsOf(const PointRows& rows) {
  std::vector<Vec3> points(rows.shape(0));
  for (std::size_t row = 0; row < points.size(); ++row) {
    for (int axis = 0; axis < static_cast<int>(rows.shape(1)); ++axis) {
      points[row][axis] = rows(row, axis);
    }
  }
  return points;
}

nb::tuple RegisterImages(const Call& call, const std::array<const View*, 6>& imagesMasksAndGuides,
                         const Channels& channels, const std::array<PointRows, 2>& landmarks, const Steps& initial,
                         const View& warped, const nb::dict& options) {
  const auto [fixed, moving, fixedMask, movingMask, fixedGuide, movingGuide] = imagesMasksAndGuides;
  ImagePair pair{ImageOf(fixed).value(), ImageOf(moving).value(), ImageOf(fixedMask), ImageOf(movingMask)};
  for (const auto& [first, second, weight] : channels) {
    pair.channels.push_back({ImageOf(first).value(), ImageOf(second).value(), weight});
  }
  const std::vector<Vec3> partners = PointsOf(landmarks[1]);
  for (const Vec3& point : PointsOf(landmarks[0])) {
    pair.landmarks.push_back({point, partners.at(pair.landmarks.size())});
  }
  if (fixedGuide != nullptr) {
    pair.guideLabels = Channel{fixedGuide->image(), ImageOf(movingGuide).value()};
  }
  RegistrationSettings settings;
  VisitSettings(settings, [&](const char* name, auto& value, const char* /*help*/) {
    using Value = std::decay_t<decltype(value)>;
    if constexpr (std::is_enum_v<Value>) {
      value = Named<Value>(options[name], name);
    } else if constexpr (std::is_integral_v<Value>) {
      value = SmallWhole(options[name], name);
    } else if (std::is_floating_point_v<Value> || !options[name].is_none()) {
      value = Number(options[name], name);
    }
  });
  settings.search = nb::cast<bool>(options["search"]);
  settings.errorMap = nb::cast<bool>(options["error_map"]);
  StartFrom(ToChain(initial), settings);

  RegistrationResult result;
  call.Run([&](const Context& context) { result = Register(pair, settings, warped.output(), context); });
  nb::object errors = nb::none();
  if (result.errorMap) {
    const auto* values = static_cast<const float*>(result.errorMap->view.pixels.data);
    const auto count = static_cast<std::size_t>(pair.fixed.geometry.Voxels());
    errors = ArrayOf(std::vector(values, values + count), {count});
  }
  return nb::make_tuple(FoundOf(result), errors, DescribeStrays(result));
}

nb::object ErrorsAt(const Call& call, const View& map, const Steps& inverse, const PointRows& rows) {
  RegistrationResult result;
  result.errorMap = ErrorMap{map.image(), {}};
  result.inverse = ToChain(inverse);
  result.transform = Inverse(result.inverse.steps().front().affine);
  std::vector<double> errors;
  call.Run([&, points = PointsOf(rows)](const Context& context) { errors = CarriedErrors(result, points, context); });
  return ArrayOf(std::move(errors), {rows.shape(0)});
}

nb::tuple StabilizeSeries(const Call& call, const View& series, const View& corrected, const nb::dict& options) {
  StabilizeSettings settings;
  if (const nb::object reference = options["reference"]; nb::isinstance<View>(reference)) {
    settings.referenceImage = nb::cast<const View&>(reference).image();
  } else if (!reference.is_none()) {
    settings.referenceVolume = Whole(reference, "reference");
  }
  settings.interpolation = Named<Interpolation>(options["interpolation"], "interpolation");
  if (!options["fill"].is_none()) {
    settings.fill = Number(options["fill"], "fill");
  }

  StabilizeResult result;
  call.Run(
      [&](const Context& context) { result = Stabilize(series.series(), settings, corrected.outputs(), context); });
  const int dimension = result.geometry.dimension;
  std::vector<MatrixRows> matrices;
  for (const VolumeMotion& volume : result.volumes) {
    matrices.push_back(RowsOf(volume.transform, dimension));
  }
  const auto plot = [result](const nb::args& /*none*/) { return Drawn([&] { return Plot(result); }); };
  return nb::make_tuple(ReportJson(result), result.Doubtful(), Describe(result), Deferred{plot}, MotionTable(result),
                        matrices, NumbersOf(result.centre, dimension),
                        formats::PoseListText(PosesOf(result), result.centre, dimension));
}

struct PointInput {
  PointInput(const nb::tuple& given, int dimension) : points(PointsOf(nb::cast<PointRows>(given[0]))) {
    view = ViewOf(points, dimension, nb::cast<std::string>(given[1]));
    const auto noise = nb::cast<nb::ndarray<const double, nb::ndim<3>, nb::device::cpu>>(given[2]);
    view.covariances.resize(noise.shape(0));
    for (std::size_t index = 0; index < noise.shape(0); ++index) {
      for (int entry = 0; entry < dimension * dimension; ++entry) {
        view.covariances[index][entry / dimension][entry % dimension] =
            noise(index, entry / dimension, entry % dimension);
      }
    }
  }

  std::vector<Vec3> points;
  PointSetView view;
};

nb::tuple AlignPoints(const Call& call, const nb::tuple& fixedInput, const nb::tuple& movingInput, int dimension,
                      const nb::dict& options) {
  const PointInput fixed(fixedInput, dimension);
  const PointInput moving(movingInput, dimension);
  AlignmentSettings settings;
  settings.method = Named<AlignmentMethod>(options["method"], "method");
  settings.transform = ParsePointModel(Word(options["transform"]), "transform");
  settings.distance = Named<PointDistance>(options["distance"], "distance");
  settings.search = nb::cast<bool>(options["search"]);
  settings.initial = ToAffine(nb::cast<MatrixRows>(options["initial"]));
  settings.paired = nb::cast<bool>(options["paired"]);
  settings.stiffness = Number(options["stiffness"], "stiffness");
  if (settings.distance == PointDistance::Euclidean &&
      !(fixed.view.covariances.empty() && moving.view.covariances.empty())) {
    throw InputError("The distance euclidean has no use for a covariance; leave out one of the two arguments.");
  }

  AlignmentResult result;
  const auto aligned = std::make_shared<std::vector<Vec3>>();
  call.Run([&](const Context& context) {
    result = Align(fixed.view, moving.view, settings, context);
    *aligned = TransformPoints(result.inverse, moving.points, context);
  });
  const auto overlay = [result, under = fixed.points, over = moving.points, aligned](const nb::args& /*none*/) {
    return Drawn([&] { return DrawPointOverlay(under, over, *aligned, result); });
  };
  return nb::make_tuple(ReportJson(result), result.verdict.Doubtful(), Describe(result.verdict), Deferred{overlay},
                        BothWays(result.transform, result.inverse, result.linear, result.centre, dimension),
                        ArrayOver(aligned->front().entries.data(), {aligned->size(), 3}, aligned));
}

}  // namespace

nb::tuple FoundOf(const RegistrationResult& result) {
  const auto overlay = [result](const nb::args& views) {
    const ImageView& under = nb::cast<const View&>(views[0]).image();
    const ImageView& over = nb::cast<const View&>(views[1]).image();
    return Drawn([&] { return DrawOverlay(under, over, result); });
  };
  return nb::make_tuple(
      ReportJson(result), result.verdict.Doubtful(), Describe(result.verdict), Deferred{overlay},
      BothWays(result.chain, result.inverse, result.transform, result.centre, result.fixed.geometry.dimension));
}

void BindAlignments(nb::module_& module) {
  module.attr("FONT_SIZE") = Picture::kFontSize;
  module.def("register", RegisterImages);
  module.def("errors_at", ErrorsAt);
  module.def("stabilize", StabilizeSeries);
  module.def("align", AlignPoints);
}

}  // namespace cudafilters::python
