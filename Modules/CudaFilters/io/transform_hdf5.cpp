#include "io/transform_hdf5.h"

#include "io/itk_io.h"
#include "itk_H5Cpp.h"

namespace cudafilters::io {
namespace {

bool IsLinearOrFloatField(const TransformStep& step) {
  const ImageView& field = step.field;
  return step.kind == TransformStep::Kind::Linear ||
         (step.kind == TransformStep::Kind::Displacement && field.location == Location::Host &&
          field.pixels.type == PixelType::Float32 &&
          field.pixels.strides == DenseStrides(field.geometry.size, field.geometry.dimension));
}

// The fixed parameters of a field open with its size.
void StateFieldSize(const H5::Group& group, const Geometry& grid) {
  const H5::DataSet set = group.openDataSet("TransformFixedParameters");
  std::vector<double> fixed(set.getSpace().getSimpleExtentNpoints());
  set.read(fixed.data(), H5::PredType::NATIVE_DOUBLE);
  std::copy_n(grid.size.begin(), grid.dimension, fixed.begin());
  set.write(fixed.data(), H5::PredType::NATIVE_DOUBLE);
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
    const auto* values = static_cast<const float*>(field.pixels.data);
    const Geometry& grid = field.geometry;
    fields_.push_back({steps.size() - index, grid, {values, grid.dimension * grid.Voxels(), kIsal}});
    field.geometry.size = {1, 1, 1};
    outline_ = outline_.Then(TransformChain::Displacement(field, steps[index].owner));
  }
}

std::size_t PackedFields::Bytes() const {
  std::size_t bytes = 0;
  for (const Packed& field : fields_) {
    bytes += field.vectors.Bytes();
  }
  return bytes;
}

void PackedFields::Complete(const std::string& path) const {
  try {
    for (const Packed& field : fields_) {
      const H5::H5File file(path, H5F_ACC_RDWR);
      StateFieldSize(file.openGroup(Concat("TransformGroup/", field.position)), field.grid);
      field.vectors.WriteInto(path, field.position, H5::PredType::NATIVE_FLOAT.getId());
    }
  } catch (const H5::Exception& error) {  // It does not derive from std::exception.
    throw std::runtime_error(error.getDetailMsg());
  }
}

}  // namespace cudafilters::io
