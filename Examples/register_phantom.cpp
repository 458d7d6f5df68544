// Registers two contrasts of a generated head with itk::CudaImageRegistrationFilter, and prints the error against the
// pose that is known to lie between them.

#include <iostream>

#include "Examples/head_image.h"
#include "itkCudaFiltersBridge.h"
#include "itkCudaImageRegistrationFilter.h"
#include "itkImageRegionConstIteratorWithIndex.h"

namespace {

using ImageType = itk::Image<float, 3>;

// The mean distance, over the head, between where two transforms send a point.
double MeanDistance(const ImageType& head, const itk::Transform<double>& a, const itk::Transform<double>& b) {
  double sum = 0;
  double count = 0;
  for (itk::ImageRegionConstIteratorWithIndex<ImageType> it(&head, head.GetBufferedRegion()); !it.IsAtEnd(); ++it) {
    if (it.Get() > 0) {
      const auto point = head.TransformIndexToPhysicalPoint<double>(it.GetIndex());
      sum += a.TransformPoint(point).EuclideanDistanceTo(b.TransformPoint(point));
      ++count;
    }
  }
  return sum / count;
}

int RegisterPhantom() {
  using namespace cudafilters;
  const Affine pose{Rotation({{1, 2, 3}}, 130 * kPi / 180), {{18, -12, 9}}};
  const auto fixed = HeadImage(CentredGrid({160, 192, 112}, {{1.2, 1.2, 1.5}}), Contrast::T1);
  const auto moving = HeadImage(CentredGrid({176, 176, 80}, {{1.4, 1.4, 3}}), Contrast::T2, Inverse(pose));

  const auto registration = itk::CudaImageRegistrationFilter<ImageType>::New();
  registration->SetFixedImage(fixed);
  registration->SetMovingImage(moving);
  registration->Update();

  const auto truth = itk::CudaFiltersBridge::ToTransform<3>(pose, {});
  const double before = MeanDistance(*fixed, *itk::AffineTransform<double>::New(), *truth);
  const double after = MeanDistance(*fixed, *registration->GetTransform(), *truth);
  const RegistrationResult& result = registration->GetResult();
  std::cout.precision(3);
  std::cout << "Registered a T2 head phantom, turned 130 degrees and shifted, to a T1 one on " << result.backend << " ("
            << result.device << ").\nMean error against the known pose: " << after << " mm, from " << before << " mm.\n"
            << registration->GetVerdict() << '\n';
  return registration->GetDoubtful() || after > 0.4 ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace

int main() {
  try {
    return RegisterPhantom();
  } catch (const itk::ExceptionObject& error) {
    std::cerr << error.GetDescription() << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return EXIT_FAILURE;
}
