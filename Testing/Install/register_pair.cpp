// A program of someone else's. It takes two scans that are aligned, moves the second, and has to find that move.

#include <iostream>

#include "itkCudaFiltersFactory.h"
#include "itkCudaImageRegistrationFilter.h"
#include "itkImageFileReader.h"

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: register_pair FIXED MOVING\n";
    return EXIT_FAILURE;
  }
  itk::CudaFiltersFactory::RegisterOneFactory();

  using Image = itk::Image<float, 3>;
  const auto fixed = itk::ReadImage<Image>(argv[1]);
  const auto moving = itk::ReadImage<Image>(argv[2]);
  const Image::PointType::VectorType shift(std::array{30.0, -45.0, 20.0}.data());
  moving->SetOrigin(moving->GetOrigin() + shift);

  const auto registration = itk::CudaImageRegistrationFilter<Image>::New();
  registration->SetFixedImage(fixed);
  registration->SetMovingImage(moving);
  registration->Update();

  Image::IndexType middle = fixed->GetBufferedRegion().GetUpperIndex();
  for (auto& index : middle) {
    index /= 2;
  }
  Image::PointType centre;
  fixed->TransformIndexToPhysicalPoint(middle, centre);
  const double error = registration->GetTransform()->TransformPoint(centre).EuclideanDistanceTo(centre + shift);
  std::cout << registration->GetVerdict() << " The centre is " << error << " mm from where it was put.\n";
  return registration->GetDoubtful() || error > 1 ? EXIT_FAILURE : EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
