#include "core/sets/label_checks.h"

#include "core/image/grids.h"
#include "core/image/host_image.h"
#include "core/image/interpolation.h"
#include "core/resampling/default_interpolation.h"
#include "core/sets/label_overlap.h"

namespace cudafilters {

void RequireLabelMap(const ImageView& map, bool segmentation, const std::string& cure, const Context& context) {
  constexpr std::size_t kFewestValuesOfAScan = 64;
  if (segmentation || DefaultInterpolation({map}, false, context).interpolation != Interpolation::Linear) {
    return;
  }
  try {
    if (ComputeLabelOverlap(map, map, context).first.size() < kFewestValuesOfAScan) {
      return;
    }
  } catch (const InputError&) {  // Its values are not whole.
  }
  throw InputError(Concat(Describe("The image", map), " is not a label map or a mask; ", cure, "."));
}

void RequireLabelsOn(const ImageView& image, const std::string& role, const ImageView& labels, double share,
                     const Context& context) {
  const Geometry& grid = labels.geometry;
  if (IsSameGrid(image.geometry, grid)) {
    return;
  }
  const auto refusal = [&](const char* fault) {
    return InputError(Concat(Describe("The label map", labels), fault, Describe(role, image),
                             "; give labels in that image's space."));
  };
  if (LacksHeaderOf(image.geometry, grid)) {
    throw refusal(" lacks the origin, spacing or direction, but has the size, of ");
  }
  const HostImage readable(labels, context);
  const Affine toImage = image.geometry.PhysicalToIndex() * grid.IndexToPhysical();
  std::array<double, 2> outAndIn{};
  for (std::int64_t offset = 0; offset < grid.Voxels(); ++offset) {
    if (const Index3 voxel = IndexAt(offset, grid.size); readable.view().pixels.Load(voxel) != 0) {
      ++outAndIn[IsInside(toImage(ToVec3(voxel)), image.geometry.size) ? 1 : 0];
    }
  }
  if (outAndIn[0] > 0 && (outAndIn[1] == 0 || outAndIn[1] < share * (outAndIn[0] + outAndIn[1]))) {
    throw refusal(share > 0 ? " lies mostly outside " : " lies outside ");
  }
}

}  // namespace cudafilters
