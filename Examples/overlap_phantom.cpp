// Labels a generated head twice, the second time shifted, and compares the two maps. Then it finds which of the first
// map's slices are alike, by taking each slice as a set.

#include <iostream>

#include "Examples/head_image.h"
#include "itkCudaLabelOverlapImageFilter.h"
#include "itkCudaSetIntersectionImageFilter.h"

namespace {

using ImageType = itk::Image<float, 3>;

// Labels 0 to 3, by brightness.
ImageType::Pointer Labels(double shift) {
  const cudafilters::Geometry grid = cudafilters::CentredGrid({48, 56, 48}, {{4, 4, 4}});
  ImageType::Pointer image = cudafilters::HeadImage(grid, cudafilters::Contrast::T1, {{}, {{shift, 0, 0}}});
  float* const begin = image->GetBufferPointer();
  float* const end = begin + grid.Voxels();
  const float step = *std::max_element(begin, end) / 3;
  std::transform(begin, end, begin, [&](float value) { return std::round(value / step); });
  return image;
}

}  // namespace

int main() try {
  const ImageType::Pointer labels = Labels(0);

  auto overlap = itk::CudaLabelOverlapImageFilter<ImageType>::New();
  overlap->SetSourceImage(labels);
  overlap->SetTargetImage(Labels(4));
  overlap->Update();
  for (const auto label : overlap->GetSourceLabels()) {
    std::cout << "Label " << label << ": Dice " << overlap->GetDiceCoefficient(label) << '\n';
  }
  const double pooled = overlap->GetDiceCoefficient();
  std::cout << "Pooled: " << pooled << ", on " << overlap->GetBackendUsed() << '\n';

  auto slices = itk::CudaSetIntersectionImageFilter<ImageType, itk::Image<float, 2>>::New();
  slices->SetInput(labels);
  slices->SetMeasure(cudafilters::SetMeasure::Dice);
  slices->Update();
  const auto likeMiddle = [&](itk::IndexValueType slice) { return slices->GetOutput()->GetPixel({{slice, 24}}); };
  std::cout << "Dice of slice 24 with 25: " << likeMiddle(25) << ", and with 40: " << likeMiddle(40) << '\n';
  const bool right = pooled > 0.5 && pooled < 1 && likeMiddle(24) == 1 && likeMiddle(25) > likeMiddle(40);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
