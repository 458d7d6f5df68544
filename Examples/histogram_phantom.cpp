// Counts the intensities of a generated head, and shows that the information it shares with another contrast falls
// when the two are out of line.

#include <iostream>

#include "Examples/head_image.h"
#include "itkCudaImageToHistogramFilter.h"
#include "itkCudaJointHistogramImageFilter.h"

namespace {

using ImageType = itk::Image<float, 3>;

ImageType::Pointer Scan(cudafilters::Contrast contrast, double shift) {
  const cudafilters::Geometry grid = cudafilters::CentredGrid({48, 56, 48}, {{4, 4, 4}});
  return cudafilters::HeadImage(grid, contrast, {{}, {{shift, 0, 0}}});
}

}  // namespace

int main() try {
  const ImageType::Pointer t1 = Scan(cudafilters::Contrast::T1, 0);

  auto histogram = itk::CudaImageToHistogramFilter<ImageType>::New();
  histogram->SetInput(t1);
  histogram->Update();
  const auto counted = histogram->GetOutput()->GetTotalFrequency();
  std::cout << counted << " voxels counted on " << histogram->GetBackendUsed() << "; nine in ten are below "
            << histogram->GetOutput()->Quantile(0, 0.9) << '\n';

  auto joint = itk::CudaJointHistogramImageFilter<ImageType>::New();
  joint->SetInput1(t1);
  joint->SetNumberOfBins(32);
  const auto informationAt = [&](double shift) {
    joint->SetInput2(Scan(cudafilters::Contrast::T2, shift));
    joint->Update();
    std::cout << shift << " mm apart: " << joint->GetMutualInformation() << " nats\n";
    return joint->GetMutualInformation();
  };
  const double aligned = informationAt(0);
  const double shifted = informationAt(10);
  return counted == t1->GetBufferedRegion().GetNumberOfPixels() && aligned > shifted ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
