#include "core/resampling/field.h"

#include "core/base/launch.h"
#include "core/resampling/field_kernels.h"

namespace cudafilters {
namespace {

// The largest power of two, in millimetres, to whose multiples the components of a vector may be rounded. Such numbers
// end in zero bits. The error is longest at a corner of the cube of half a step.
float RoundingStep(const Geometry& grid) {
  const double z = grid.dimension == 3 ? 0.5 : 0;
  double longest = 0;
  for (const double x : {-0.5, 0.5}) {
    for (const double y : {-0.5, 0.5}) {
      longest = std::max(longest, Norm(grid.PhysicalToIndex().linear * Vec3{{x, y, z}}));
    }
  }
  return static_cast<float>(std::exp2(std::floor(std::log2(kMostRounding / longest))));
}

Buffer<float> PhysicalVectors(const Executor& executor, const Field& field) {
  const Geometry& grid = field.grid;
  Buffer<float> vectors(executor, grid.dimension * grid.Voxels());
  ForEachVoxel(executor, grid.size,
               InterleaveVoxel{field.view(), grid.IndexToPhysical().linear, grid.dimension, vectors.data()});
  return vectors;
}

TransformChain ChainOf(Buffer<float> vectors, const Geometry& grid, Location location) {
  const auto owner = std::make_shared<Buffer<float>>(std::move(vectors));
  const Pixels pixels{owner->data(), PixelType::Float32, DenseStrides(grid.size, grid.dimension), grid.dimension};
  return TransformChain::Displacement({pixels, grid, location}, owner);
}

}  // namespace

Field::Field(const Executor& executor, const Geometry& geometry) : grid(geometry) {
  if (grid.Voxels() > VolumeView::kMaxVoxels) {
    throw InputError(
        Concat("A displacement field can have at most ", VolumeView::kMaxVoxels, " voxels; use a coarser grid."));
  }
  values = {executor, static_cast<std::size_t>(3 * grid.Voxels())};
}

Field SampleField(const Executor& executor, const TransformChain& chain, const Geometry& grid) {
  const ResidentChain resident(executor, chain);
  Field field(executor, grid);
  ForEachVoxel(
      executor, grid.size,
      SampleChain{resident.view(), grid.IndexToPhysical(), grid.PhysicalToIndex().linear, field.mutableView()});
  return field;
}

Field Regrid(const Executor& executor, const Field& field, const Geometry& grid) {
  const Affine map = field.grid.PhysicalToIndex() * grid.IndexToPhysical();
  const Vec3 step{{map.linear[0][0], map.linear[1][1], map.linear[2][2]}};
  Field result(executor, grid);
  ForEachVoxel(executor, grid.size,
               RegridVoxel{field.view(), ToFloat3(map.offset), ToFloat3(step), result.mutableView()});
  return result;
}

Padding::Padding(const Executor& executor, const Field& field) : grid(field.grid) {
  constexpr int kLeastMargin = 2;
  const MeasureFaces::Result faces = ReduceVoxels(executor, field.grid.size, MeasureFaces{field.view()});
  Vec3 first;
  for (int face = 0; face < 6; ++face) {
    if (const int axis = face / 2; field.grid.size[axis] > 1) {
      const auto most = static_cast<float>(field.grid.size[axis]);
      margins[face] = kLeastMargin + static_cast<int>(std::min(faces.reach[face], most));
      grid.size[axis] += margins[face];
      first[axis] = -margins[face - face % 2];
    }
  }
  grid.origin = field.grid.IndexToPhysical()(first);
  grid.start = {};
}

Field Padded(const Executor& executor, const Field& field, const Padding& padding) {
  Field padded(executor, padding.grid);
  ForEachVoxel(executor, padded.grid.size, FadeVoxel{field.view(), padding.margins, padded.mutableView()});
  return padded;
}

TransformChain ToChain(const Executor& executor, const Field& field) {
  return OnHost(executor, ChainOf(PhysicalVectors(executor, field), field.grid, LocationOf(executor)));
}

TransformChain OnHost(const Executor& executor, const TransformChain& resident) {
  const ImageView& field = resident.steps().front().field;
  if (field.location == Location::Host) {
    return resident;
  }
  Buffer<float> copy(executor.host(), field.geometry.dimension * field.geometry.Voxels());
  executor.Dispatch([&](const auto& on) { CopyOut(on, copy.data(), field.pixels.data, copy.bytes()); });
  return ChainOf(std::move(copy), field.geometry, Location::Host);
}

TransformChain RoundToChain(const Executor& executor, Field& field, const Geometry& image) {
  const Geometry& grid = field.grid;
  Buffer<std::uint8_t> fragile(executor, grid.Voxels());
  ForEachVoxel(executor, grid.size, MarkFragileCorners{field.view(), fragile.data()});
  Buffer<float> vectors = PhysicalVectors(executor, field);
  const Mat3 toVoxels = grid.PhysicalToIndex().linear;
  ForEachVoxel(executor, grid.size,
               RoundVoxel{fragile.data(),
                          std::min(RoundingStep(grid), RoundingStep(image)),
                          grid.dimension,
                          {ToFloat3(toVoxels[0]), ToFloat3(toVoxels[1]), ToFloat3(toVoxels[2])},
                          vectors.data(),
                          field.mutableView()});
  return ChainOf(std::move(vectors), grid, LocationOf(executor));
}

}  // namespace cudafilters
