#ifndef itkCudaMahalanobisPointSetToPointSetMetricv4_hxx
#define itkCudaMahalanobisPointSetToPointSetMetricv4_hxx

#include "itkCudaPointSetBridge.h"

#include "itkCudaFiltersBridge.h"

namespace itk {

template <typename TFixedPointSet, typename TMovingPointSet, typename TValue>
void CudaMahalanobisPointSetToPointSetMetricv4<TFixedPointSet, TMovingPointSet, TValue>::Initialize() {
  // The superclass does not look at the point sets' own times, and would miss an edit of them.
  this->Modified();
  Superclass::Initialize();
}

template <typename TFixedPointSet, typename TMovingPointSet, typename TValue>
void CudaMahalanobisPointSetToPointSetMetricv4<TFixedPointSet, TMovingPointSet, TValue>::InitializePointSets() const {
  if (this->m_CalculateValueAndDerivativeInTangentSpace && !m_MovingCovariances.empty()) {
    itkExceptionMacro("Given covariances do not follow the moving points into tangent space; let them be estimated.");
  }
  if (this->m_FixedPointSet->GetNumberOfPoints() == 0 || this->m_MovingPointSet->GetNumberOfPoints() == 0) {
    itkExceptionMacro("The " << (this->m_FixedPointSet->GetNumberOfPoints() == 0 ? "fixed" : "moving")
                             << " point set is empty; give it at least one point.");
  }
  Superclass::InitializePointSets();
  CudaFiltersBridge::WithItkErrors(*this, [&] {
    if (m_Searched != this->m_MovingTransformedPointSet) {
      const std::vector<cudafilters::Vec3> moving = CudaFiltersBridge::PointsOf(*this->m_MovingTransformedPointSet);
      cudafilters::Context context;
      context.backend = m_Backend;
      m_Searcher = std::make_unique<cudafilters::NearestPoints>(
          CudaFiltersBridge::ViewOf(moving, m_MovingCovariances, this->m_MovingPointSet->GetObjectName()),
          m_NumberOfNeighbors, "The moving point set", context);
      m_Searched = this->m_MovingTransformedPointSet;
    }
    const std::vector<cudafilters::Vec3> fixed = CudaFiltersBridge::PointsOf(*this->m_FixedTransformedPointSet);
    m_Nearest = m_Searcher->Find(cudafilters::ViewOf(fixed, PointDimension, this->m_FixedPointSet->GetObjectName()),
                                 "The fixed point set");
  });
}

template <typename TFixedPointSet, typename TMovingPointSet, typename TValue>
cudafilters::NearestPoint CudaMahalanobisPointSetToPointSetMetricv4<TFixedPointSet, TMovingPointSet, TValue>::FindOne(
    const PointType& point) const {
  if (!m_Searcher) {
    itkExceptionMacro("The metric has no points yet; call Initialize() first.");
  }
  const cudafilters::PointSetView view{point.GetDataPointer(),
                                       cudafilters::PixelTypeOf<typename PointType::ValueType>(), 1, PointDimension};
  const std::lock_guard lock(m_SearcherMutex);
  cudafilters::NearestPoint nearest;
  CudaFiltersBridge::WithItkErrors(*this, [&] { nearest = m_Searcher->Find(view, "The query").front(); });
  return nearest;
}

template <typename TFixedPointSet, typename TMovingPointSet, typename TValue>
void CudaMahalanobisPointSetToPointSetMetricv4<TFixedPointSet, TMovingPointSet, TValue>::Unpack(
    const cudafilters::NearestPoint& nearest, MeasureType& value, LocalDerivativeType& derivative) {
  value = static_cast<MeasureType>(nearest.squaredDistance);
  for (unsigned int axis = 0; axis < PointDimension; ++axis) {
    derivative[axis] = static_cast<typename LocalDerivativeType::ValueType>(nearest.descent[axis]);
  }
}

template <typename TFixedPointSet, typename TMovingPointSet, typename TValue>
void CudaMahalanobisPointSetToPointSetMetricv4<TFixedPointSet, TMovingPointSet, TValue>::PrintSelf(
    std::ostream& os, Indent indent) const {
  Superclass::PrintSelf(os, indent);
  os << indent << "MovingCovariances: " << m_MovingCovariances.size() << '\n';
  os << indent << "NumberOfNeighbors: " << m_NumberOfNeighbors << '\n';
  os << indent << "Backend: " << m_Backend << '\n';
  if (m_Searcher) {
    os << indent << "Ran on: " << m_Searcher->backend() << '\n';
  }
}

}  // namespace itk

#endif
