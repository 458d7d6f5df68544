#include "cli/register_outputs.h"

#include <iomanip>
#include <iterator>

#include "cli/moved_points.h"
#include "core/base/host/parallel_for.h"
#include "core/formats/fields.h"
#include "core/pictures/overlay.h"
#include "core/registration/report.h"
#include "core/report/outputs.h"
#include "core/resampling/default_interpolation.h"
#include "core/resampling/transform_points.h"
#include "io/image_writer.h"
#include "io/pictures.h"
#include "io/point_file.h"
#include "io/transform_field.h"

namespace cudafilters::cli {
namespace {

namespace fs = std::filesystem;

std::string CarriedName(const io::Image& labels) {
  fs::path name = (fs::path(labels.name) / "").parent_path().filename();
  for (int round = 0; round < 2; ++round) {
    const std::string extension = LowerCase(name.extension());
    if (round == 0 || extension == ".nii" || extension == ".seg") {
      name.replace_extension();
    }
  }
  // Only NRRD keeps the names of segments.
  return outputs::kCarriedPrefix + name.string() + (labels.layout.segments.empty() ? ".nii.gz" : ".seg.nrrd");
}

std::string CarriedName(const io::PointList& points) {
  return outputs::kCarriedPrefix + fs::path(points.name).filename().string();
}

std::string ErrorsName(const io::PointList& points) {
  return Concat(outputs::kPointErrorsPrefix, fs::path(points.name).filename().string(), ".txt");
}

std::string ErrorsText(const std::vector<double>& errors) {
  std::ostringstream text;
  text << std::setprecision(4);
  std::copy(errors.begin(), errors.end(), std::ostream_iterator<double>(text, "\n"));
  return text.str();
}

io::Image CarryLabels(const io::Image& labels, const Geometry& grid, const TransformChain& chain,
                      const Context& context) {
  io::Image carried(grid, labels.type(), formats::Moved(labels.layout, labels.geometry, grid, chain));
  carried.layout.segmentation = true;
  const Interpolation interpolation = DefaultInterpolation({labels.view()}, true, context).interpolation;
  for (std::int64_t volume = 0; volume < labels.layout.Volumes(); ++volume) {
    Resample(labels.view(volume), carried.mutableView(volume), {chain, interpolation}, context);
  }
  return carried;
}

}  // namespace

io::Image ErrorImage(const RegistrationResult& result, const io::Image& fixed) {
  io::Image map(fixed.geometry, PixelType::Float32, formats::InSpaceOf(fixed.layout, {}));
  std::copy_n(static_cast<const float*>(result.errorMap.value().view.pixels.data), fixed.geometry.Voxels(),
              static_cast<float*>(map.mutableView().pixels.data));
  return map;
}

RegisterOutputs::RegisterOutputs(const RegisterOptions& options, const RegisterInputs& inputs)
    : options_(options), inputs_(inputs) {
  std::vector<std::string> names = Names();
  std::sort(names.begin(), names.end());
  if (const auto twice = std::adjacent_find(names.begin(), names.end()); twice != names.end()) {
    throw InputError("Two inputs would both be carried to '" + *twice + "'; rename one of them.");
  }
  for (const io::PointList& points : inputs.points) {
    io::RequireWritable(points, CarriedName(points));
  }
}

std::vector<std::string> RegisterOutputs::Names() const {
  std::vector<std::string> names = outputs::OfRegistration();
  if (options_.jacobian) {
    names.emplace_back(outputs::kJacobian);
  }
  if (inputs_.settings.errorMap) {
    names.emplace_back(outputs::kErrorMap);
    std::transform(inputs_.points.begin(), inputs_.points.end(), std::back_inserter(names), ErrorsName);
  }
  if (options_.ants) {
    names.emplace_back(outputs::kAntsAffine);
  }
  if (options_.ants && (Deforms(inputs_.settings.transform) || inputs_.settings.initialWarp)) {
    names.insert(names.end(), {outputs::kAntsWarp, outputs::kAntsInverseWarp});
  }
  for (const io::Image& labels : inputs_.labels) {
    names.push_back(CarriedName(labels));
  }
  for (const io::PointList& points : inputs_.points) {
    names.push_back(CarriedName(points));
  }
  return names;
}

std::vector<std::pair<std::string, io::Image>> RegisterOutputs::ExtraImages(const RegistrationResult& result,
                                                                            const Context& context) const {
  const Geometry& grid = inputs_.fixed.geometry;
  std::vector<std::pair<std::string, io::Image>> images;
  for (const io::Image& labels : inputs_.labels) {
    images.emplace_back(CarriedName(labels), CarryLabels(labels, grid, result.chain, context));
  }
  if (options_.jacobian) {
    MapJacobian(result.chain,
                images.emplace_back(outputs::kJacobian, io::Image(grid, PixelType::Float32)).second.mutableView(),
                context);
  }
  if (options_.ants && result.deformation) {
    images.emplace_back(outputs::kAntsWarp,
                        io::DisplacementImage(result.chain.Then(Inverse(result.transform)), grid, context));
    images.emplace_back(outputs::kAntsInverseWarp,
                        io::DisplacementImage(TransformChain(result.transform).Then(result.inverse), grid, context));
  }
  for (auto& [name, image] : images) {
    image.layout = formats::InSpaceOf(inputs_.fixed.layout, image.layout);
  }
  if (result.errorMap) {
    images.emplace_back(outputs::kErrorMap, ErrorImage(result, inputs_.fixed));
  }
  return images;
}

std::string RegisterOutputs::Write(const RegistrationResult& result, const io::Image& warped, const fs::path& folder,
                                   const Context& context) const {
  const std::vector<std::pair<std::string, io::Image>> extras = ExtraImages(result, context);
  const int dimension = warped.geometry.dimension;
  if (options_.ants) {
    io::WriteTransform(result.transform, result.centre, dimension, folder / outputs::kAntsAffine);
  }
  for (const io::PointList& points : inputs_.points) {
    io::WritePoints(Moved(points, result.inverse, context), folder / CarriedName(points));
    if (result.errorMap) {
      io::WriteText(ErrorsText(CarriedErrors(result, points.points, context)), folder / ErrorsName(points));
    }
  }
  io::WriteText(ReportJson(result), folder / outputs::kReport);

  // These and their own loops share one pool of threads.
  std::vector<std::function<void()>> large{
      [&] {
        io::WritePicture(DrawOverlay(inputs_.fixed.view(), inputs_.moving.view(), result), folder / outputs::kOverlay);
      },
      [&] { io::WriteTransform(result.chain, result.centre, dimension, folder / outputs::kTransform); },
      [&] {
        io::WriteTransform(result.inverse, result.transform(result.centre), dimension, folder / outputs::kInverse);
      },
      [&] { io::WriteImage(warped, folder / outputs::kWarped); }};
  for (const auto& extra : extras) {
    large.emplace_back([&] { io::WriteImage(extra.second, folder / extra.first); });
  }
  ParallelFor(Host{ResolveThreads(0)}, static_cast<std::int64_t>(large.size()), [&](std::int64_t i) { large[i](); });
  return io::GeometryLoss(warped, folder / outputs::kWarped);
}

}  // namespace cudafilters::cli
