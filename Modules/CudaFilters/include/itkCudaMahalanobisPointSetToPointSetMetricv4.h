#ifndef itkCudaMahalanobisPointSetToPointSetMetricv4_h
#define itkCudaMahalanobisPointSetToPointSetMetricv4_h

#include <memory>
#include <mutex>

#include "core/points/nearest_points.h"
#include "itkMatrix.h"
#include "itkPointSetToPointSetMetricv4.h"

namespace itk {

/** \class CudaMahalanobisPointSetToPointSetMetricv4
 * \brief The mean, over the fixed points, of the squared Mahalanobis distance to the nearest moving point.
 *
 * Each moving point has a covariance, and "nearest" is by that distance too. Covariances that are estimated from
 * neighbours are flat on a surface, so fixed points slide along it freely. The derivative is the exact negated
 * gradient. All fixed points are searched for at once, on the GPU if there is one.
 *
 * \ingroup CudaFilters
 */
template <typename TFixedPointSet, typename TMovingPointSet = TFixedPointSet,
          typename TInternalComputationValueType = double>
class ITK_TEMPLATE_EXPORT CudaMahalanobisPointSetToPointSetMetricv4
    : public PointSetToPointSetMetricv4<TFixedPointSet, TMovingPointSet, TInternalComputationValueType> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMahalanobisPointSetToPointSetMetricv4);

  using Self = CudaMahalanobisPointSetToPointSetMetricv4;
  using Superclass = PointSetToPointSetMetricv4<TFixedPointSet, TMovingPointSet, TInternalComputationValueType>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaMahalanobisPointSetToPointSetMetricv4"; }

  static constexpr unsigned int PointDimension = Superclass::PointDimension;
  using MeasureType = typename Superclass::MeasureType;
  using LocalDerivativeType = typename Superclass::LocalDerivativeType;
  using PointType = typename Superclass::PointType;
  using PixelType = typename Superclass::PixelType;
  using PointIdentifier = typename Superclass::PointIdentifier;
  using CovarianceType = Matrix<double, PointDimension, PointDimension>;
  using CovarianceListType = std::vector<CovarianceType>;
  using BackendEnum = cudafilters::Backend;

  /** One for all moving points, or one for each. With none, the default, they are estimated from neighbours. */
  void SetMovingCovariances(const CovarianceListType& covariances) {
    m_MovingCovariances = covariances;
    this->Modified();
  }
  const CovarianceListType& GetMovingCovariances() const { return m_MovingCovariances; }

  itkSetMacro(NumberOfNeighbors, int);
  itkGetConstMacro(NumberOfNeighbors, int);

  itkSetMacro(Backend, BackendEnum);
  itkGetConstMacro(Backend, BackendEnum);
  /** Cuda or Host once the metric is initialised, and Auto before. */
  BackendEnum GetBackendUsed() const { return m_Searcher ? m_Searcher->backend() : BackendEnum::Auto; }

  void Initialize() override;

  /** These search for one point, which is slow. The metric itself does not call them. */
  MeasureType GetLocalNeighborhoodValue(const PointType& point, const PixelType& /*pixel*/) const override {
    return static_cast<MeasureType>(this->FindOne(point).squaredDistance);
  }
  void GetLocalNeighborhoodValueAndDerivative(const PointType& point, MeasureType& value,
                                              LocalDerivativeType& derivative,
                                              const PixelType& /*pixel*/) const override {
    Unpack(this->FindOne(point), value, derivative);
  }

 protected:
  CudaMahalanobisPointSetToPointSetMetricv4() = default;
  ~CudaMahalanobisPointSetToPointSetMetricv4() override = default;

  void InitializePointSets() const override;
  bool RequiresMovingPointsLocator() const override { return false; }
  bool RequiresFixedPointsLocator() const override { return false; }
  void PrintSelf(std::ostream& os, Indent indent) const override;

 private:
  MeasureType GetLocalNeighborhoodValueWithIndex(const PointIdentifier& index, const PointType& /*point*/,
                                                 const PixelType& /*pixel*/) const override {
    return static_cast<MeasureType>(m_Nearest[index].squaredDistance);
  }
  LocalDerivativeType GetLocalNeighborhoodDerivativeWithIndex(const PointIdentifier& index, const PointType& /*point*/,
                                                              const PixelType& /*pixel*/) const override {
    MeasureType value{};
    LocalDerivativeType derivative;
    Unpack(m_Nearest[index], value, derivative);
    return derivative;
  }
  void GetLocalNeighborhoodValueAndDerivativeWithIndex(const PointIdentifier& index, const PointType& /*point*/,
                                                       MeasureType& value, LocalDerivativeType& derivative,
                                                       const PixelType& /*pixel*/) const override {
    Unpack(m_Nearest[index], value, derivative);
  }

  static void Unpack(const cudafilters::NearestPoint& nearest, MeasureType& value, LocalDerivativeType& derivative);
  cudafilters::NearestPoint FindOne(const PointType& point) const;

  CovarianceListType m_MovingCovariances;
  int m_NumberOfNeighbors{cudafilters::kDefaultNeighbours};
  BackendEnum m_Backend{BackendEnum::Auto};

  // The superclass makes a new set whenever its points change, so the pointer tells whether the searcher is stale.
  mutable typename Superclass::MovingTransformedPointSetType::Pointer m_Searched;
  mutable std::unique_ptr<cudafilters::NearestPoints> m_Searcher;
  mutable std::mutex m_SearcherMutex;
  mutable std::vector<cudafilters::NearestPoint> m_Nearest;
};

}  // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#include "itkCudaMahalanobisPointSetToPointSetMetricv4.hxx"
#endif

#endif
