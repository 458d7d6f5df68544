#include "core/resampling/default_interpolation.h"

#include <bitset>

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

std::int64_t DistinctValues(const EdgeCounts& counts) {
  return static_cast<std::int64_t>(std::bitset<64>(counts.seen[0]).count() + std::bitset<64>(counts.seen[1]).count());
}

bool ChangesAsLabelsDo(const EdgeCounts& counts) {
  constexpr int kFewValues = 8;
  const auto share = [&](std::int64_t part) { return static_cast<double>(part) / static_cast<double>(counts.edges); };
  return counts.others == 0 && counts.edges > 0 && share(counts.slopes) < 0.4 &&
         (DistinctValues(counts) <= kFewValues || share(counts.jumps) >= 0.3);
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
  const InterpolationChoice byHeader{segmentation ? Interpolation::Label : Interpolation::Linear, false};
  if (segmentation || first.hounsfield || first.pixels.components != 1) {
    return byHeader;
  }
  Context where = context;
  where.backend = first.location == Location::Host ? Backend::Host : context.backend;
  const Executor executor(where);
  // A few rows settle it for most scans. A small structure is found only by looking at all of them.
  constexpr std::int64_t kFewRows = 64;
  constexpr std::int64_t kEnoughEdges = 1000;
  if (const EdgeCounts few = EdgesOf(executor, volumes[volumes.size() / 2], kFewRows);
      few.others > 0 || (few.edges > kEnoughEdges && DistinctValues(few) > 32 && 10 * few.jumps < few.edges)) {
    return byHeader;
  }
  EdgeCounts all;
  for (std::size_t volume = 0; volume < volumes.size() && all.others == 0; ++volume) {
    executor.ThrowIfCancelled();
    all.Merge(EdgesOf(executor, volumes[volume], INT64_MAX));
  }
  constexpr int kLeastVoxelsForEachValue = 16;
  if (!ChangesAsLabelsDo(all) || first.geometry.Voxels() < kLeastVoxelsForEachValue * DistinctValues(all)) {
    return byHeader;
  }
  return {all.holes > 0 ? Interpolation::Nearest : Interpolation::Label, true};
}

}  // namespace cudafilters
