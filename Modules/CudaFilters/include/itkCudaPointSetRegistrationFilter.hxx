#ifndef itkCudaPointSetRegistrationFilter_hxx
#define itkCudaPointSetRegistrationFilter_hxx

#include "core/resampling/transform_points.h"
#include "itkCudaChainBridge.h"
#include "itkCudaFiltersBridge.h"
#include "itkCudaPointSetBridge.h"

namespace itk {

template <typename TFixedPointSet, typename TMovingPointSet>
CudaPointSetRegistrationFilter<TFixedPointSet, TMovingPointSet>::CudaPointSetRegistrationFilter() {
  this->SetPrimaryInputName("FixedPointSet");
  this->AddRequiredInputName("MovingPointSet", 1);
  this->AddOptionalInputName("InitialTransform");
  this->SetNumberOfRequiredOutputs(3);
  for (unsigned int index = 0; index < 3; ++index) {
    this->SetNthOutput(index, Self::MakeOutput(index));
  }
}

template <typename TFixedPointSet, typename TMovingPointSet>
DataObject::Pointer CudaPointSetRegistrationFilter<TFixedPointSet, TMovingPointSet>::MakeOutput(
    DataObjectPointerArraySizeType index) {
  if (index == 0) {
    return MovingPointSetType::New().GetPointer();
  }
  // Never empty, because ResampleImageFilter looks at its transform before it updates its inputs.
  auto output = DecoratedTransformType::New();
  output->Set(AffineTransform<double, PointDimension>::New());
  return output.GetPointer();
}

template <typename TFixedPointSet, typename TMovingPointSet>
void CudaPointSetRegistrationFilter<TFixedPointSet, TMovingPointSet>::SetMoreStarts(
    const std::vector<const TransformType*>& starts) {
  std::vector<cudafilters::Affine> maps;
  for (const TransformType* start : starts) {
    if (start == nullptr || !start->IsLinear()) {
      itkExceptionMacro("Starting transform " << maps.size() + 1
                                              << " is null or not linear; give a rigid or an affine transform.");
    }
    maps.push_back(CudaFiltersBridge::ToAffine(*start, "A starting transform"));
  }
  m_Settings.moreStarts = std::move(maps);
  this->Modified();
}

template <typename TFixedPointSet, typename TMovingPointSet>
void CudaPointSetRegistrationFilter<TFixedPointSet, TMovingPointSet>::GenerateData() {
  m_Result.reset();
  this->RunInCore([&](const cudafilters::Context& context) {
    cudafilters::AlignmentSettings settings = m_Settings;
    if (const TransformType* initial = this->GetInitialTransform()) {
      settings.initial = CudaFiltersBridge::ToAffine(*initial, "The initial transform");
    }
    const std::vector<cudafilters::Vec3> fixed = CudaFiltersBridge::PointsOf(*this->GetFixedPointSet());
    const std::vector<cudafilters::Vec3> moving = CudaFiltersBridge::PointsOf(*this->GetMovingPointSet());
    cudafilters::AlignmentResult result = cudafilters::Align(
        CudaFiltersBridge::ViewOf(fixed, m_FixedCovariances, this->GetFixedPointSet()->GetObjectName()),
        CudaFiltersBridge::ViewOf(moving, m_MovingCovariances, this->GetMovingPointSet()->GetObjectName()), settings,
        context);

    cudafilters::Context quiet = context;
    quiet.progress = {};
    quiet.backend = result.backend;
    this->SetOutputPoints(cudafilters::TransformPoints(result.inverse, moving, quiet));
    this->SetTransformOutput(1, result.transform, result.centre);
    this->SetTransformOutput(2, result.inverse, result.linear(result.centre));
    m_Result = std::move(result);
  });
}

template <typename TFixedPointSet, typename TMovingPointSet>
void CudaPointSetRegistrationFilter<TFixedPointSet, TMovingPointSet>::SetOutputPoints(
    const std::vector<cudafilters::Vec3>& points) {
  const auto* original = this->GetMovingPointSet()->GetPoints();
  const auto moved = MovingPointSetType::PointsContainer::New();
  auto position = points.begin();
  for (auto item = original->Begin(); item != original->End(); ++item, ++position) {
    typename MovingPointSetType::PointType point = item.Value();
    for (unsigned int axis = 0; axis < PointDimension; ++axis) {
      point[axis] = static_cast<typename MovingPointSetType::PointType::ValueType>((*position)[axis]);
    }
    moved->InsertElement(item.Index(), point);
  }
  this->GetOutput()->Graft(this->GetMovingPointSet());
  this->GetOutput()->SetPoints(moved);
  this->GetOutput()->SetBufferedRegion(this->GetOutput()->GetRequestedRegion());
}

template <typename TFixedPointSet, typename TMovingPointSet>
void CudaPointSetRegistrationFilter<TFixedPointSet, TMovingPointSet>::SetTransformOutput(
    unsigned int index, const cudafilters::TransformChain& chain, const cudafilters::Vec3& centre) {
  static_cast<DecoratedTransformType*>(this->ProcessObject::GetOutput(index))
      ->Set(CudaFiltersBridge::ToTransform<PointDimension>(chain, centre));
}

template <typename TFixedPointSet, typename TMovingPointSet>
const cudafilters::AlignmentResult& CudaPointSetRegistrationFilter<TFixedPointSet, TMovingPointSet>::GetResult() const {
  if (!m_Result) {
    itkExceptionMacro("There is no result yet; call Update() first.");
  }
  return *m_Result;
}

template <typename TFixedPointSet, typename TMovingPointSet>
void CudaPointSetRegistrationFilter<TFixedPointSet, TMovingPointSet>::PrintSelf(std::ostream& os, Indent indent) const {
  Superclass::PrintSelf(os, indent);
  os << indent << "Method: " << m_Settings.method << '\n';
  os << indent << "TransformModel: " << m_Settings.transform << '\n';
  os << indent << "Distance: " << m_Settings.distance << '\n';
  os << indent << "FixedCovariances: " << m_FixedCovariances.size() << '\n';
  os << indent << "MovingCovariances: " << m_MovingCovariances.size() << '\n';
  os << indent << "NumberOfNeighbors: " << m_Settings.neighbours << '\n';
  os << indent << "PoseSearch: " << (m_Settings.search ? "On" : "Off") << '\n';
  os << indent << "MoreStarts: " << m_Settings.moreStarts.size() << '\n';
  os << indent << "Paired: " << (m_Settings.paired ? "On" : "Off") << '\n';
  os << indent << "InitialScale: " << m_Settings.initialScale << '\n';
  os << indent << "FinalScale: " << m_Settings.finalScale << '\n';
  os << indent << "Stiffness: " << m_Settings.stiffness << '\n';
  this->PrintExecution(os, indent);
  if (m_Result) {
    os << indent << "Verdict: " << this->GetVerdict() << '\n';
  }
}

}  // namespace itk

#endif
