#include "itkCudaChainBridge.h"

#include "core/base/launch.h"
#include "core/memory/launchers.h"
#include "itkBSplineTransform.h"
#include "itkCompositeTransform.h"
#include "itkCudaFiltersBridge.h"
#include "itkDisplacementFieldTransform.h"

namespace itk::CudaFiltersBridge {
namespace {

using cudafilters::Index3;
using cudafilters::TransformStep;

// Copies vectors to `output`, where voxels are `voxelStride` doubles apart and components `componentStride`.
void CopyVectors(const cudafilters::ImageView& field, double* output, int voxelStride, std::int64_t componentStride) {
  const Index3 strides = cudafilters::DenseStrides(field.geometry.size, voxelStride);
  const auto copy = [&](const auto* input) {
    const auto copyVoxel = [=, pixels = field.pixels](const Index3& voxel) {
      for (int axis = 0; axis < pixels.components; ++axis) {
        output[cudafilters::Offset(voxel, strides) + axis * componentStride] =
            input[cudafilters::Offset(voxel, pixels.strides) + axis];
      }
    };
    ForEachVoxel(cudafilters::Host{cudafilters::ResolveThreads(0)}, field.geometry.size, copyVoxel);
  };
  if (field.pixels.type == cudafilters::PixelType::Float32) {
    copy(static_cast<const float*>(field.pixels.data));
  } else {
    copy(static_cast<const double*>(field.pixels.data));
  }
}

// A transform's file has no place for a start index.
cudafilters::Geometry FromIndexZero(cudafilters::Geometry grid) {
  grid.origin = grid.IndexToPhysical().offset;
  grid.start = {};
  return grid;
}

template <unsigned int VDimension>
auto ToFieldTransform(const cudafilters::ImageView& vectors) {
  using TransformType = DisplacementFieldTransform<double, VDimension>;
  const auto field = TransformType::DisplacementFieldType::New();
  SetGeometry(*field, FromIndexZero(vectors.geometry));
  field->Allocate();
  cudafilters::AdviseHugePages(field->GetBufferPointer(), vectors.geometry.Voxels() * VDimension * sizeof(double));
  CopyVectors(vectors, field->GetBufferPointer()->GetDataPointer(), VDimension, 1);
  auto transform = TransformType::New();
  transform->SetDisplacementField(field);
  return transform;
}

template <unsigned int VDimension>
auto ToSplineTransform(const cudafilters::ImageView& coefficients) {
  using TransformType = BSplineTransform<double, VDimension, 3>;
  const cudafilters::Geometry grid = FromIndexZero(coefficients.geometry);
  auto transform = TransformType::New();
  typename TransformType::FixedParametersType fixed(VDimension * (VDimension + 3));
  for (unsigned int axis = 0; axis < VDimension; ++axis) {
    fixed[axis] = static_cast<double>(grid.size[axis]);
    fixed[VDimension + axis] = grid.origin[axis];
    fixed[2 * VDimension + axis] = grid.spacing[axis];
    for (unsigned int column = 0; column < VDimension; ++column) {
      fixed[(3 + axis) * VDimension + column] = grid.direction[axis][column];
    }
  }
  transform->SetFixedParameters(fixed);
  typename TransformType::ParametersType parameters(VDimension * grid.Voxels());
  CopyVectors(coefficients, parameters.data_block(), 1, grid.Voxels());
  transform->SetParametersByValue(parameters);
  return transform;
}

}  // namespace

template <unsigned int VDimension>
typename Transform<double, VDimension, VDimension>::Pointer ToTransform(const cudafilters::TransformChain& chain,
                                                                        const cudafilters::Vec3& centre) {
  if (chain.IsLinear()) {
    return ToTransform<VDimension>(chain.ToAffine(), centre).GetPointer();
  }
  const auto composite = CompositeTransform<double, VDimension>::New();
  for (const TransformStep& step : chain.steps()) {
    if (step.kind == TransformStep::Kind::Linear) {
      composite->PrependTransform(ToTransform<VDimension>(step.affine, centre));
    } else if (step.field.location != cudafilters::Location::Host || step.field.geometry.dimension != VDimension) {
      throw cudafilters::InputError(
          cudafilters::Concat("An ITK transform needs a ", VDimension, "D field in host memory; give such a field."));
    } else if (step.kind == TransformStep::Kind::Displacement) {
      composite->PrependTransform(ToFieldTransform<VDimension>(step.field));
    } else if (step.kind == TransformStep::Kind::BSpline && step.splineOrder == 3) {
      composite->PrependTransform(ToSplineTransform<VDimension>(step.field));
    } else {
      throw cudafilters::InputError("Only a cubic BSplineTransform can be made; sample this spline as a field.");
    }
  }
  return composite.GetPointer();
}

template Transform<double, 2, 2>::Pointer ToTransform<2>(const cudafilters::TransformChain&, const cudafilters::Vec3&);
template Transform<double, 3, 3>::Pointer ToTransform<3>(const cudafilters::TransformChain&, const cudafilters::Vec3&);

}  // namespace itk::CudaFiltersBridge
