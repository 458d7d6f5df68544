// Turns a generated head onto a finer grid with itk::CudaResampleImageFilter and a cubic B-spline. The same lines set
// up the stock filter, and the two results are compared.

#include <algorithm>
#include <iostream>

#include "Examples/head_image.h"
#include "itkBSplineInterpolateImageFunction.h"
#include "itkCudaResampleImageFilter.h"
#include "itkEuler3DTransform.h"

namespace {

using ImageType = itk::Image<float, 3>;

std::vector<float> Turn(itk::ResampleImageFilter<ImageType, ImageType>& filter, const ImageType* head) {
  const auto turn = itk::Euler3DTransform<double>::New();
  turn->SetRotation(0.1, 0, 0.5);
  filter.SetInput(head);
  filter.SetTransform(turn);
  filter.SetInterpolator(itk::BSplineInterpolateImageFunction<ImageType>::New());
  filter.SetSize({{96, 96, 96}});
  filter.SetOutputSpacing(ImageType::SpacingType(2));
  filter.SetOutputOrigin(ImageType::PointType(-95));
  filter.Update();
  const float* voxels = filter.GetOutput()->GetBufferPointer();
  return {voxels, voxels + filter.GetOutput()->GetBufferedRegion().GetNumberOfPixels()};
}

int ResamplePhantom() {
  const cudafilters::Geometry grid = cudafilters::CentredGrid({64, 72, 40}, {{3, 3, 4.5}});
  const auto head = cudafilters::HeadImage(grid, cudafilters::Contrast::T1);

  const auto filter = itk::CudaResampleImageFilter<ImageType, ImageType>::New();
  const std::vector<float> ours = Turn(*filter, head);
  const std::vector<float> stock = Turn(*itk::ResampleImageFilter<ImageType, ImageType>::New(), head);

  const float brightest = *std::max_element(stock.begin(), stock.end());
  const bool same = std::equal(ours.begin(), ours.end(), stock.begin(), stock.end(),
                               [&](float a, float b) { return std::abs(a - b) < 1e-5F * brightest; });
  std::cout << "Resampled a head phantom on " << filter->GetBackendUsed() << ". The result "
            << (same ? "agrees" : "DISAGREES") << " with stock ITK's.\n";
  return same ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

int main() {
  try {
    return ResamplePhantom();
  } catch (const itk::ExceptionObject& error) {
    std::cerr << error.GetDescription() << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return EXIT_FAILURE;
}
