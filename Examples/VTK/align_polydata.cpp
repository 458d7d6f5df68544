// Turns a generated surface far out of line, and brings it back with vtkCudaAlignmentTransform.

#include <vtkMath.h>
#include <vtkPolyData.h>
#include <vtkSphereSource.h>
#include <vtkTransform.h>
#include <vtkTransformPolyDataFilter.h>

#include <iostream>

#include "vtkCudaAlignmentTransform.h"

namespace {

// A ball about 100 mm across, dented so that no two poses look alike.
vtkSmartPointer<vtkPolyData> Pebble() {
  vtkNew<vtkSphereSource> sphere;
  sphere->SetRadius(1);
  sphere->SetThetaResolution(36);
  sphere->SetPhiResolution(24);
  sphere->Update();
  vtkPoints* points = sphere->GetOutput()->GetPoints();
  for (vtkIdType i = 0; i < points->GetNumberOfPoints(); ++i) {
    const double* p = points->GetPoint(i);
    const double radius = 1 + 0.25 * std::sin(3 * p[0] + 1) * std::cos(2 * p[1] + 0.5) + 0.2 * p[2] * (p[0] + p[1]);
    points->SetPoint(i, 60 * radius * p[0], 45 * radius * p[1], 35 * radius * p[2]);
  }
  return sphere->GetOutput();
}

vtkSmartPointer<vtkPolyData> Transformed(vtkPolyData* surface, vtkAbstractTransform* transform) {
  vtkNew<vtkTransformPolyDataFilter> filter;
  filter->SetInputData(surface);
  filter->SetTransform(transform);
  filter->Update();
  return filter->GetOutput();
}

}  // namespace

int main() {
  const auto target = Pebble();
  vtkNew<vtkTransform> motion;
  motion->Translate(80, -20, 35);
  motion->RotateWXYZ(130, 1, 2, -1);
  const auto source = Transformed(target, motion);

  vtkNew<vtkCudaAlignmentTransform> alignment;
  alignment->SetSource(source);
  alignment->SetTarget(target);
  const auto aligned = Transformed(source, alignment);

  double worst = 0;
  for (vtkIdType i = 0; i < target->GetNumberOfPoints(); ++i) {
    worst = std::max(worst, std::sqrt(vtkMath::Distance2BetweenPoints(aligned->GetPoint(i), target->GetPoint(i))));
  }
  std::cout << "Every point is within " << worst << " mm of its place, on " << alignment->GetResult().backend << '\n';
  return worst < 0.1 && !alignment->GetResult().verdict.Doubtful() ? EXIT_SUCCESS : EXIT_FAILURE;
}
