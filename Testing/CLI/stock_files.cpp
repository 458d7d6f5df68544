#include "Testing/CLI/stock_files.h"

#include "Testing/ITK/itk_images.h"
#include "itkBSplineDeformableTransform.h"
#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"
#include "itkTransformFileReader.h"

namespace cudafilters {
namespace {

template <unsigned int kDimension>
TestImage Read(const std::string& path) {
  const auto image = itk::ReadImage<itk::Image<float, kDimension>>(path);
  const std::vector<double> values = ValuesOf(*image);
  return {itk::CudaFiltersBridge::GeometryOf(*image), {values.begin(), values.end()}};
}

template <unsigned int kDimension>
auto ReadTransform(const std::string& path) {
  using Transform = itk::Transform<double, kDimension, kDimension>;
  const auto reader = itk::TransformFileReaderTemplate<double>::New();
  reader->SetFileName(path);
  reader->Update();
  const auto& list = *reader->GetTransformList();
  if (list.size() == 2) {
    dynamic_cast<itk::BSplineDeformableTransform<double, kDimension, 3>&>(*list.front())
        .SetBulkTransform(&dynamic_cast<Transform&>(*list.back()));
  }
  return typename Transform::Pointer(&dynamic_cast<Transform&>(*list.front()));
}

}  // namespace

void StockWrite(const TestImage& image, const std::string& path, bool integers) {
  if (image.geometry.dimension == 2) {
    integers ? itk::WriteImage(ToItk<short, 2>(image), path) : itk::WriteImage(ToItk<float, 2>(image), path);
  } else {
    integers ? itk::WriteImage(ToItk<short, 3>(image), path) : itk::WriteImage(ToItk<float, 3>(image), path);
  }
}

TestImage StockRead(const std::string& path, int dimension) {
  return dimension == 2 ? Read<2>(path) : Read<3>(path);
}

TestImage StockReadVolume(const std::string& path, int volume) {
  const auto series = itk::ReadImage<itk::Image<float, 4>>(path);
  Geometry grid;
  for (unsigned int axis = 0; axis < 3; ++axis) {
    grid.size[axis] = series->GetBufferedRegion().GetSize(axis);
    grid.spacing[axis] = series->GetSpacing()[axis];
    grid.origin[axis] = series->GetOrigin()[axis];
    std::copy_n(series->GetDirection()[axis], 3, grid.direction[axis].entries.begin());
  }
  const float* first = series->GetBufferPointer() + volume * grid.Voxels();
  return {grid, {first, first + grid.Voxels()}};
}

Affine StockReadTransform(const std::string& path, int dimension) {
  return dimension == 2 ? itk::CudaFiltersBridge::ToAffine(*ReadTransform<2>(path), path)
                        : itk::CudaFiltersBridge::ToAffine(*ReadTransform<3>(path), path);
}

std::vector<Vec3> StockTransformPoints(const std::string& path, std::vector<Vec3> points) {
  const auto transform = ReadTransform<3>(path);
  for (Vec3& point : points) {
    std::copy_n(transform->TransformPoint(itk::Point<double, 3>(point.entries)).begin(), 3, point.entries.begin());
  }
  return points;
}

double StockWarpDifference(const std::string& fixed, const std::string& moving, const std::string& folder) {
  using Image = itk::Image<float, 3>;
  const auto resampler = StockResampler(*itk::ReadImage<Image>(moving), *itk::ReadImage<Image>(fixed));
  resampler->SetTransform(ReadTransform<3>(folder + "/transform.h5"));
  resampler->Update();
  return LargestDifference(ValuesOf(*resampler->GetOutput()),
                           ValuesOf(*itk::ReadImage<Image>(folder + "/warped.nii.gz")));
}

}  // namespace cudafilters
