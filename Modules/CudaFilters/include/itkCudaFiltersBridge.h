#ifndef itkCudaFiltersBridge_h
#define itkCudaFiltersBridge_h

#include <functional>
#include <type_traits>

#include "core/base/context.h"
#include "core/image/image_view.h"
#include "itkAffineTransform.h"
#include "itkImageBase.h"
#include "itkProcessObject.h"

/** Translates geometry, transforms, progress and errors between ITK and the core library. */
namespace itk::CudaFiltersBridge {

/** The image's own inverse of direction times spacing, to the last bit. */
template <unsigned int VDimension>
cudafilters::Mat3 PhysicalToIndexOf(const ImageBase<VDimension>& image) {
  struct Access : ImageBase<VDimension> {
    using ImageBase<VDimension>::m_PhysicalPointToIndex;
  };
  const auto& matrix = image.*(&Access::m_PhysicalPointToIndex);
  cudafilters::Mat3 inverse;
  for (unsigned int row = 0; row < VDimension; ++row) {
    std::copy_n(matrix[row], VDimension, inverse[row].entries.begin());
  }
  return inverse;
}

/** The host threads for so many of ITK's work units. */
int Threads(ThreadIdType workUnits);

/** The geometry of a region of an image. */
template <unsigned int VDimension>
cudafilters::Geometry GeometryOf(const ImageBase<VDimension>& image, const ImageRegion<VDimension>& region) {
  static_assert(VDimension == 2 || VDimension == 3, "CudaFilters works on 2D and 3D images.");
  cudafilters::Geometry geometry;
  geometry.dimension = VDimension;
  for (unsigned int axis = 0; axis < VDimension; ++axis) {
    geometry.size[axis] = region.GetSize(axis);
    geometry.start[axis] = region.GetIndex(axis);
    geometry.spacing[axis] = image.GetSpacing()[axis];
    geometry.origin[axis] = image.GetOrigin()[axis];
    for (unsigned int column = 0; column < VDimension; ++column) {
      geometry.direction[axis][column] = image.GetDirection()(axis, column);
    }
  }
  return geometry;
}

template <unsigned int VDimension>
cudafilters::Geometry GeometryOf(const ImageBase<VDimension>& image) {
  return GeometryOf(image, image.GetBufferedRegion());
}

/** Gives an image the regions, spacing, origin and direction of `geometry`. */
template <unsigned int VDimension>
void SetGeometry(ImageBase<VDimension>& image, const cudafilters::Geometry& geometry) {
  typename ImageBase<VDimension>::RegionType region;
  typename ImageBase<VDimension>::DirectionType direction;
  for (unsigned int axis = 0; axis < VDimension; ++axis) {
    region.SetSize(axis, geometry.size[axis]);
    region.SetIndex(axis, geometry.start[axis]);
    for (unsigned int column = 0; column < VDimension; ++column) {
      direction(axis, column) = geometry.direction[axis][column];
    }
  }
  image.SetRegions(region);
  image.SetSpacing(geometry.spacing.entries.data());
  image.SetOrigin(geometry.origin.entries.data());
  image.SetDirection(direction);
}

/** A view of dense pixels like those of `image` on `geometry`. Scalar, complex, RGB and vector pixels all work. */
template <typename TData, typename TImage>
cudafilters::BasicImageView<TData> ViewLike(const TImage& image, TData* data, const cudafilters::Geometry& geometry) {
  using Scalar = typename NumericTraits<typename TImage::PixelType>::ValueType;
  const auto components = static_cast<int>(image.GetNumberOfComponentsPerPixel());
  return {{data, cudafilters::PixelTypeOf<Scalar>(), cudafilters::DenseStrides(geometry.size, components), components},
          geometry,
          cudafilters::Location::Host,
          image.GetObjectName()};
}

/** A view of an image's buffer, named by the image's object name. */
template <typename TImage>
cudafilters::ImageView ViewOf(const TImage& image) {
  return ViewLike<const void>(image, image.GetBufferPointer(), GeometryOf(image));
}

template <typename TImage>
cudafilters::MutableImageView MutableViewOf(TImage& image) {
  return ViewLike<void>(image, image.GetBufferPointer(), GeometryOf(image));
}

/** A subclass of AffineTransform that is not linear may say so in either of two ways. */
template <unsigned int VDimension, typename TReal>
bool IsAffine(const Transform<TReal, VDimension, VDimension>& transform) {
  return transform.IsLinear() &&
         transform.GetTransformCategory() == TransformBaseTemplateEnums::TransformCategory::Linear;
}

/** The matrix and offset of any linear transform, composites included. `subject` opens the error for another kind. */
template <unsigned int VDimension, typename TReal>
cudafilters::Affine ToAffine(const Transform<TReal, VDimension, VDimension>& transform, const std::string& subject) {
  if (!IsAffine(transform)) {
    throw cudafilters::InputError(cudafilters::Concat(subject, " is a ", transform.GetNameOfClass(),
                                                      " that is not linear; give a rigid or an affine transform."));
  }
  cudafilters::Affine map;
  Point<TReal, VDimension> zero;
  zero.Fill(0);
  for (unsigned int column = 0; column < VDimension; ++column) {
    Vector<TReal, VDimension> unit;
    unit.Fill(0);
    unit[column] = 1;
    const auto mapped = transform.TransformVector(unit, zero);
    for (unsigned int row = 0; row < VDimension; ++row) {
      map.linear[row][column] = mapped[row];
    }
    map.offset[column] = transform.TransformPoint(zero)[column];
  }
  return map;
}

/** The same map as an ITK transform, whose parameters are stated about `centre`. */
template <unsigned int VDimension>
typename AffineTransform<double, VDimension>::Pointer ToTransform(const cudafilters::Affine& map,
                                                                  const cudafilters::Vec3& centre) {
  using TransformType = AffineTransform<double, VDimension>;
  typename TransformType::MatrixType matrix;
  for (unsigned int row = 0; row < VDimension; ++row) {
    for (unsigned int column = 0; column < VDimension; ++column) {
      matrix(row, column) = map.linear[row][column];
    }
  }
  auto transform = TransformType::New();
  transform->SetCenter(typename TransformType::InputPointType(centre.entries.data()));
  transform->SetMatrix(matrix);
  transform->SetTranslation(typename TransformType::OutputVectorType((map(centre) - centre).entries.data()));
  return transform;
}

/** Calls `job`. Core's errors leave as an `ExceptionObject` of `owner`, and a cancellation as `ProcessAborted`. */
void WithItkErrors(const Object& owner, const std::function<void()>& job);

/** Calls `job` likewise, with a context that reports to `filter` and obeys its abort flag and its number of work units.
 */
void Run(ProcessObject& filter, cudafilters::Backend backend,
         const std::function<void(const cudafilters::Context&)>& job);

}  // namespace itk::CudaFiltersBridge

#endif
