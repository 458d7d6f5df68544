#include "io/transform_hdf5.h"

#include "core/base/context.h"
#include "core/base/host/parallel_for.h"
#include "io/deflate.h"
#include "io/itk_io.h"
#include "itk_H5Cpp.h"

namespace cudafilters::io {
namespace {

constexpr int kFieldDeflateLevel = 1;
constexpr std::int64_t kPlanes = sizeof(float);

std::int64_t ValuesOfField(const Geometry& grid) {
  return grid.dimension * grid.Voxels();
}

// A chunk of this size fits in HDF5's cache.
std::int64_t ValuesPerChunk(const Geometry& grid) {
  return std::min<std::int64_t>(ValuesOfField(grid), 1 << 18);
}

bool IsLinearOrFloatField(const TransformStep& step) {
  const ImageView& field = step.field;
  return step.kind == TransformStep::Kind::Linear ||
         (step.kind == TransformStep::Kind::Displacement && field.location == Location::Host &&
          field.pixels.type == PixelType::Float32 &&
          field.pixels.strides == DenseStrides(field.geometry.size, field.geometry.dimension));
}

// As HDF5's filter does: the first bytes of all values, then the second bytes, and so on.
void Shuffle(const char* __restrict values, std::int64_t count, char* __restrict planes, std::int64_t planeSize) {
  for (std::int64_t value = 0; value < count; ++value) {
    for (std::int64_t plane = 0; plane < kPlanes; ++plane) {
      planes[plane * planeSize + value] = values[kPlanes * value + plane];
    }
  }
}

// What HDF5's filters shuffle and deflate make of a chunk. The last one has the full size too.
std::string PackChunk(const ImageView& field, std::int64_t chunk) {
  const std::int64_t size = ValuesPerChunk(field.geometry);
  const std::int64_t count = std::min(size, ValuesOfField(field.geometry) - chunk * size);
  thread_local std::string planes;  // Kept, as `Deflate` keeps its memory.
  planes.assign(kPlanes * size, 0);
  Shuffle(static_cast<const char*>(field.pixels.data) + kPlanes * chunk * size, count, planes.data(), size);
  return Deflate(planes, Framing::Zlib);
}

// The fixed parameters of a field open with its size.
void StateFieldSize(const H5::Group& group, const Geometry& grid) {
  const H5::DataSet set = group.openDataSet("TransformFixedParameters");
  std::vector<double> fixed(set.getSpace().getSimpleExtentNpoints());
  set.read(fixed.data(), H5::PredType::NATIVE_DOUBLE);
  std::copy_n(grid.size.begin(), grid.dimension, fixed.begin());
  set.write(fixed.data(), H5::PredType::NATIVE_DOUBLE);
}

void ReplaceVectors(const H5::Group& group, const Geometry& grid, const std::vector<std::string>& chunks) {
  constexpr const char* kName = "TransformParameters";
  const hsize_t count = ValuesOfField(grid);
  const hsize_t size = ValuesPerChunk(grid);
  const H5::DSetCreatPropList layout;
  layout.setChunk(1, &size);
  layout.setShuffle();
  layout.setDeflate(kFieldDeflateLevel);
  group.unlink(kName);
  const H5::DataSet set = group.createDataSet(kName, H5::PredType::NATIVE_FLOAT, H5::DataSpace(1, &count), layout);
  hsize_t first = 0;
  for (const std::string& chunk : chunks) {
    if (H5Dwrite_chunk(set.getId(), H5P_DEFAULT, 0, &first, chunk.size(), chunk.data()) < 0) {
      throw std::runtime_error("HDF5 could not write a displacement field");
    }
    first += size;
  }
}

}  // namespace

PackedFields::PackedFields(const TransformChain& chain, const std::string& path) {
  const std::vector<TransformStep>& steps = chain.steps();
  const bool hdf5 = FullExtension(path) == ".h5" || FullExtension(path) == ".hdf5";
  if (!hdf5 || !std::all_of(steps.begin(), steps.end(), IsLinearOrFloatField)) {
    outline_ = chain;
    return;
  }
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (steps[index].kind == TransformStep::Kind::Linear) {
      outline_ = outline_.Then(steps[index].affine);
      continue;
    }
    ImageView field = steps[index].field;
    const std::int64_t count = DivideUp(ValuesOfField(field.geometry), ValuesPerChunk(field.geometry));
    Packed& packed = fields_.emplace_back(Packed{steps.size() - index, field.geometry, {}});
    packed.chunks.resize(count);
    ParallelFor(Host{ResolveThreads(0)}, count,
                [&](std::int64_t chunk) { packed.chunks[chunk] = PackChunk(field, chunk); });
    field.geometry.size = {1, 1, 1};
    outline_ = outline_.Then(TransformChain::Displacement(field, steps[index].owner));
  }
}

std::size_t PackedFields::Bytes() const {
  constexpr std::size_t kIndexEntry = 128;
  std::size_t bytes = 0;
  for (const Packed& field : fields_) {
    for (const std::string& chunk : field.chunks) {
      bytes += chunk.size() + kIndexEntry;
    }
  }
  return bytes;
}

void PackedFields::Complete(const std::string& path) const {
  try {
    for (const Packed& field : fields_) {
      const H5::H5File file(path, H5F_ACC_RDWR);
      const H5::Group group = file.openGroup(Concat("TransformGroup/", field.position));
      StateFieldSize(group, field.grid);
      ReplaceVectors(group, field.grid, field.chunks);
      file.flush(H5F_SCOPE_LOCAL);
    }
  } catch (const H5::Exception& error) {  // It does not derive from std::exception.
    throw std::runtime_error(error.getDetailMsg());
  }
}

}  // namespace cudafilters::io
