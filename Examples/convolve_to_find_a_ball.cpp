// Hides a faint ball in noise, and finds it again with a chain of two drop-in filters: a Gaussian, and a convolution
// with the ball's own shape. On a GPU the image between them stays on the device.

#include <algorithm>
#include <iostream>
#include <random>

#include "itkCudaConvolutionImageFilter.h"
#include "itkCudaDiscreteGaussianImageFilter.h"
#include "itkImageRegionIteratorWithIndex.h"

namespace {

using ImageType = itk::Image<float, 3>;

// A cube of `side` voxels with a ball of ones at `centre`, and uniform noise of up to `noise` either way.
ImageType::Pointer Ball(unsigned int side, const ImageType::IndexType& centre, double noise) {
  constexpr int kRadius = 7;
  auto image = ImageType::New();
  image->SetRegions(ImageType::SizeType::Filled(side));
  image->Allocate();
  std::mt19937 engine(1);
  for (itk::ImageRegionIteratorWithIndex<ImageType> it(image, image->GetBufferedRegion()); !it.IsAtEnd(); ++it) {
    const auto offset = it.GetIndex() - centre;
    const bool inside = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2] <= kRadius * kRadius;
    it.Set(static_cast<float>((inside ? 1 : 0) + noise * (2.0 * engine() / std::mt19937::max() - 1)));
  }
  return image;
}

}  // namespace

int main() try {
  const ImageType::IndexType truth{{61, 30, 44}};

  const auto smooth = itk::CudaDiscreteGaussianImageFilter<ImageType>::New();
  smooth->SetInput(Ball(96, truth, 2));
  smooth->SetVariance(1.0);
  smooth->KeepOnDeviceOn();

  const auto match = itk::CudaConvolutionImageFilter<ImageType>::New();
  match->SetInput(smooth->GetOutput());
  match->SetKernelImage(Ball(15, {{7, 7, 7}}, 0));
  match->NormalizeOn();
  match->MirrorBoundaryOn();
  match->Update();

  const ImageType& response = *match->GetOutput();
  const float* first = response.GetBufferPointer();
  const auto found =
      response.ComputeIndex(std::max_element(first, first + response.GetBufferedRegion().GetNumberOfPixels()) - first);
  std::cout << "The ball is at " << truth << ", and the method " << match->GetMethodUsed() << " on "
            << match->GetBackendUsed() << " finds it at " << found << '\n';
  return found == truth ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
