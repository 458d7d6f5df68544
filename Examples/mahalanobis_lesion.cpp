// Finds a lesion in a generated two-channel scan. It is ordinary in each channel, but breaks the relation between them.

#include <iostream>
#include <random>

#include "itkCudaMahalanobisDistanceImageFilter.h"
#include "itkImageRegionIteratorWithIndex.h"

namespace {

using ImageType = itk::Image<itk::Vector<float, 2>, 3>;

ImageType::Pointer Scan(unsigned seed) {
  auto image = ImageType::New();
  image->SetRegions(ImageType::SizeType{{40, 40, 40}});
  image->Allocate();
  std::mt19937 engine(seed);
  std::uniform_real_distribution<float> noise(-1, 1);
  for (itk::ImageRegionIteratorWithIndex<ImageType> voxel(image, image->GetBufferedRegion()); !voxel.IsAtEnd();
       ++voxel) {
    const float tissue = 50 * noise(engine);
    voxel.Value()[0] = 100 + tissue + noise(engine);
    voxel.Value()[1] = 200 + tissue + noise(engine);
  }
  return image;
}

}  // namespace

int main() try {
  const ImageType::IndexType lesion{{12, 20, 31}};
  const ImageType::Pointer followUp = Scan(2);
  followUp->GetPixel(lesion)[0] = 110;
  followUp->GetPixel(lesion)[1] = 190;

  auto filter = itk::CudaMahalanobisDistanceImageFilter<ImageType>::New();
  filter->SetInput(followUp);
  filter->SetReferenceImage(Scan(1));
  filter->Update();

  const auto* distances = filter->GetOutput();
  const float* first = distances->GetBufferPointer();
  const float* farthest = std::max_element(first, first + distances->GetBufferedRegion().GetNumberOfPixels());
  std::cout << "The farthest voxel is " << distances->ComputeIndex(farthest - first) << ", at " << *farthest
            << " standard deviations, on " << filter->GetBackendUsed() << '\n';
  return distances->ComputeIndex(farthest - first) == lesion ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
