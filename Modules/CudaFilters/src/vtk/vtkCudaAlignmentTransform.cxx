#include "vtkCudaAlignmentTransform.h"

#include <vtkMatrix4x4.h>
#include <vtkObjectFactory.h>

namespace {

std::vector<cudafilters::Vec3> PointsOf(vtkDataSet* data, const std::string& role) {
  if (data == nullptr) {
    throw cudafilters::InputError("There is no " + role + "; set one before the transform is used.");
  }
  std::vector<cudafilters::Vec3> points(data->GetNumberOfPoints());
  for (std::size_t i = 0; i < points.size(); ++i) {
    data->GetPoint(static_cast<vtkIdType>(i), points[i].entries.data());
  }
  return points;
}

}  // namespace

vtkStandardNewMacro(vtkCudaAlignmentTransform);

void vtkCudaAlignmentTransform::PrintSelf(ostream& os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "Source: " << this->Source.Get() << '\n';
  os << indent << "Target: " << this->Target.Get() << '\n';
  os << indent << "Mode: " << this->Settings.transform << '\n';
  os << indent << "Method: " << this->Settings.method << '\n';
  os << indent << "Distance: " << this->Settings.distance << '\n';
  os << indent << "Search: " << (this->Settings.search ? "On" : "Off") << '\n';
  os << indent << "Backend: " << this->RequestedBackend << '\n';
  os << indent << "Residual: " << this->Result.residual << '\n';
}

const cudafilters::AlignmentResult& vtkCudaAlignmentTransform::GetResult() {
  this->Update();
  return this->Result;
}

void vtkCudaAlignmentTransform::Inverse() {
  std::swap(this->Source, this->Target);
  this->Modified();
}

vtkMTimeType vtkCudaAlignmentTransform::GetMTime() {
  const auto timeOf = [](vtkDataSet* data) { return data != nullptr ? data->GetMTime() : 0; };
  return std::max({this->Superclass::GetMTime(), timeOf(this->Source), timeOf(this->Target)});
}

void vtkCudaAlignmentTransform::InternalUpdate() {
  this->Matrix->Identity();
  this->Result = {};
  try {
    const auto target = PointsOf(this->Target, "target");
    const auto source = PointsOf(this->Source, "source");
    cudafilters::Context context;
    context.backend = this->RequestedBackend;
    this->Result = cudafilters::Align(cudafilters::ViewOf(target, 3, "target"),
                                      cudafilters::ViewOf(source, 3, "source"), this->Settings, context);
  } catch (const cudafilters::Error& error) {
    this->Result.verdict.doubts.emplace_back(error.what());
    vtkErrorMacro(<< error.what());
    return;
  }
  const cudafilters::Affine map = cudafilters::Inverse(this->Result.linear);
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 4; ++column) {
      this->Matrix->SetElement(row, column, column < 3 ? map.linear[row][column] : map.offset[row]);
    }
  }
}

void vtkCudaAlignmentTransform::InternalDeepCopy(vtkAbstractTransform* transform) {
  const auto* other = static_cast<vtkCudaAlignmentTransform*>(transform);
  this->Source = other->Source;
  this->Target = other->Target;
  this->Settings = other->Settings;
  this->RequestedBackend = other->RequestedBackend;
  this->Modified();
}
