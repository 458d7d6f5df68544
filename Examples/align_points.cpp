// Aligns a noisy part of a lumpy surface, turned by 140 degrees, to the whole.

#include <iostream>
#include <random>

#include "itkCudaPointSetRegistrationFilter.h"

int main() try {
  using PointSetType = itk::PointSet<float, 3>;
  const auto truth = itk::AffineTransform<double, 3>::New();
  truth->Rotate3D(itk::Vector<double, 3>(1.0), 140 * itk::Math::pi / 180);
  truth->Translate(itk::Vector<double, 3>(35.0));

  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  const auto draw = [&] {
    return itk::Vector<double, 3>(std::array{normal(engine), normal(engine), normal(engine)}.data());
  };
  const auto whole = PointSetType::New();
  const auto part = PointSetType::New();
  for (unsigned int i = 0; i < 5000; ++i) {
    itk::Vector<double, 3> direction = draw();
    direction.Normalize();
    const double radius = 50 + 10 * std::sin(3 * direction[0] + 1) + 8 * std::cos(4 * direction[1] + 2 * direction[2]);
    const itk::Point<double, 3> point = itk::Point<double, 3>(0.0) + direction * radius;
    whole->SetPoint(i, point);
    if (direction[2] > -0.2) {
      part->SetPoint(part->GetNumberOfPoints(), truth->TransformPoint(point) + draw() * 0.3);
    }
  }

  const auto registration = itk::CudaPointSetRegistrationFilter<PointSetType>::New();
  registration->SetFixedPointSet(whole);
  registration->SetMovingPointSet(part);
  registration->Update();

  const itk::Point<double, 3> corner(30.0);
  const double error =
      registration->GetTransform()->TransformPoint(corner).EuclideanDistanceTo(truth->TransformPoint(corner));
  std::cout << registration->GetVerdict() << " On " << registration->GetBackendUsed() << ", the residual is "
            << registration->GetResidual() << " mm and the error " << error << " mm.\n";
  return error < 0.1 && !registration->GetDoubtful() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
