#include "core/resampling/volumes.h"

#include "core/base/launch.h"
#include "core/image/masked_image.h"
#include "core/resampling/content_kernels.h"

namespace cudafilters {

ImageView ViewOf(const Executor& executor, const Volume& volume) {
  return ViewOf(volume.voxels.data(), volume.geometry, LocationOf(executor));
}

Volume Interpolated(const Executor& executor, const ResidentImage& image, const Geometry& grid,
                    const TransformChain& chain, Interpolation interpolation) {
  Volume volume(executor, grid);
  const ResidentOutput output(executor, MutableViewOf(volume.voxels.data(), grid, LocationOf(executor)), "The volume");
  Resample(executor, image, output, {chain, interpolation, kNaN});
  return volume;
}

Volume Regrid(const Executor& executor, const Volume& volume, const Geometry& grid) {
  return Interpolated(executor, {executor, ViewOf(executor, volume), "The volume"}, grid, {}, Interpolation::Linear);
}

Volume SharplyWarped(const Executor& executor, const ImageView& image, const Geometry& grid,
                     const TransformChain& chain) {
  const ResidentImage resident(executor, image, "The image");
  const Volume linear = Interpolated(executor, resident, grid, chain, Interpolation::Linear);
  Volume cubic = Interpolated(executor, resident, grid, chain, Interpolation::BSpline);
  const VoxelStatistics range = Measure(executor, linear);
  ForEach(executor, grid.Voxels(),
          TameCubic{linear.voxels.data(), static_cast<float>(range.lowest), static_cast<float>(range.highest),
                    cubic.voxels.data()});
  return cubic;
}

void CopyHoles(const Executor& executor, const Volume& from, Volume& to) {
  const Index3& size = to.geometry.size;
  ForEachVoxel(executor, size,
               resampling::RestoreHole{from.pixels(), {to.voxels.data(), PixelType::Float32, DenseStrides(size)}});
}

}  // namespace cudafilters
