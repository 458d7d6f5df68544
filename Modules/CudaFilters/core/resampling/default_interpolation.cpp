#include "core/resampling/default_interpolation.h"

#include "core/base/launch.h"
#include "core/base/names.h"
#include "core/image/resident_image.h"
#include "core/resampling/content_kernels.h"

namespace cudafilters {
namespace {

using EdgeCounts = resampling::CountEdges::Result;

EdgeCounts EdgesOf(const Executor& executor, const ImageView& image, std::int64_t mostRows) {
  const ResidentImage resident(executor, image, "The input image");
  const Index3& size = image.geometry.size;
  const std::int64_t rows = size[1] * size[2];
  const std::int64_t step = rows > mostRows ? rows / mostRows | 1 : 1;  // An odd step does not keep to one y.
  return ReduceVoxels(executor, {size[0], rows / step, 1}, resampling::CountEdges{resident.pixels(), size, step});
}

bool ChangesAsLabelsDo(const EdgeCounts& counts) {
  constexpr int kFewValues = 8;
  const auto share = [&](std::int64_t part) { return static_cast<double>(part) / static_cast<double>(counts.edges); };
  return counts.others == 0 && counts.edges > 0 && share(counts.slopes) < 0.4 &&
         (counts.seen.Count() <= kFewValues || share(counts.jumps) >= 0.3);
}

// Nothing unless the values are labels.
std::optional<EdgeCounts> EdgesOfLabels(const Executor& executor, const std::vector<ImageView>& volumes) {
  // A few rows settle it for most scans. A small structure is found only by looking at all of them.
  constexpr std::int64_t kFewRows = 64;
  constexpr std::int64_t kEnoughEdges = 1000;
  if (const EdgeCounts few = EdgesOf(executor, volumes[volumes.size() / 2], kFewRows);
      few.others > 0 || (few.edges > kEnoughEdges && few.seen.Count() > 32 && 10 * few.jumps < few.edges)) {
    return {};
  }
  EdgeCounts all;
  for (std::size_t volume = 0; volume < volumes.size() && all.others == 0; ++volume) {
    executor.ThrowIfCancelled();
    all.Merge(EdgesOf(executor, volumes[volume], INT64_MAX));
  }
  constexpr int kLeastVoxelsForEachValue = 16;
  const bool labels =
      ChangesAsLabelsDo(all) && volumes.front().geometry.Voxels() >= kLeastVoxelsForEachValue * all.seen.Count();
  return labels ? std::optional(all) : std::nullopt;
}

bool AreThin(const Executor& executor, const std::vector<ImageView>& volumes) {
  resampling::CountSolid::Result all;
  for (const ImageView& volume : volumes) {
    executor.ThrowIfCancelled();
    const ResidentImage resident(executor, volume, "The input image");
    all.Merge(
        ReduceVoxels(executor, volume.geometry.size, resampling::CountSolid{resident.pixels(), volume.geometry.size}));
  }
  return 2 * all.solidVoxels < all.voxels || 2 * all.solidLabels.Count() < all.labels.Count();
}

}  // namespace

std::string InterpolationChoice::Sentence(const std::string& subject, const std::string& option) const {
  return guessed ? Concat(subject, " has the values of a label map, so it gets ", interpolation, " interpolation; ",
                          option, " chooses another.")
                 : Concat(subject, interpolation == Interpolation::Label ? " is a segmentation, so it" : "", " gets ",
                          interpolation, " interpolation.");
}

InterpolationChoice DefaultInterpolation(const std::vector<ImageView>& volumes, bool segmentation,
                                         const Context& context) {
  const ImageView& first = volumes.front();
  const int components = first.pixels.components;
  const bool colour = first.pixels.type == PixelType::UInt8 && (components == 3 || components == 4);
  if (!segmentation && (first.hounsfield || (components != 1 && !colour))) {
    return {Interpolation::Linear, false};
  }
  Context where = context;
  where.backend = first.location == Location::Host ? Backend::Host : context.backend;
  const Executor executor(where);
  std::vector<ImageView> layers;
  for (ImageView volume : volumes) {
    volume.pixels.components = 1;
    for (int component = 0; component < components; ++component) {
      layers.push_back(volume);
      volume.pixels.data = static_cast<const std::byte*>(volume.pixels.data) + SizeOf(volume.pixels.type);
    }
  }
  const std::optional<EdgeCounts> edges = segmentation ? EdgeCounts{} : EdgesOfLabels(executor, layers);
  if (!edges) {
    return {Interpolation::Linear, false};
  }
  const bool nearest = edges->holes > 0 || (colour && !segmentation) || AreThin(executor, layers);
  return {nearest ? Interpolation::Nearest : Interpolation::Label, !segmentation};
}

}  // namespace cudafilters
