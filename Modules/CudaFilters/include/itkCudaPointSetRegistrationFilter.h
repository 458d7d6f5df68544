#ifndef itkCudaPointSetRegistrationFilter_h
#define itkCudaPointSetRegistrationFilter_h

#include <utility>

#include "core/points/alignment.h"
#include "itkCudaExecution.h"
#include "itkDataObjectDecorator.h"
#include "itkMatrix.h"
#include "itkPointSet.h"
#include "itkTransform.h"

namespace itk {

/** \class CudaPointSetRegistrationFilter
 * \brief Aligns a moving PointSet or Mesh to a fixed one by EM-ICP or softassign, and says whether to trust the result.
 *
 * The transform maps fixed points to moving points. The output is the moving set after the inverse transform, and
 * shares its cells and its data. A doubtful alignment is not an exception: check GetDoubtful().
 *
 * \ingroup CudaFilters
 */
template <typename TFixedPointSet, typename TMovingPointSet = TFixedPointSet>
class ITK_TEMPLATE_EXPORT CudaPointSetRegistrationFilter : public ProcessObject, public CudaExecution {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaPointSetRegistrationFilter);

  using Self = CudaPointSetRegistrationFilter;
  using Superclass = ProcessObject;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaPointSetRegistrationFilter"; }

  static constexpr unsigned int PointDimension = TFixedPointSet::PointDimension;
  static_assert(TMovingPointSet::PointDimension == PointDimension,
                "The fixed and moving points must have the same dimension.");

  using FixedPointSetType = TFixedPointSet;
  using MovingPointSetType = TMovingPointSet;
  using TransformType = Transform<double, PointDimension, PointDimension>;
  using DecoratedTransformType = DataObjectDecorator<TransformType>;
  using CovarianceType = Matrix<double, PointDimension, PointDimension>;
  using CovarianceListType = std::vector<CovarianceType>;
  using MethodEnum = cudafilters::AlignmentMethod;
  using TransformModelEnum = cudafilters::TransformModel;
  using DistanceEnum = cudafilters::PointDistance;

  itkSetInputMacro(FixedPointSet, FixedPointSetType);
  itkGetInputMacro(FixedPointSet, FixedPointSetType);
  itkSetInputMacro(MovingPointSet, MovingPointSetType);
  itkGetInputMacro(MovingPointSet, MovingPointSetType);

  /** A linear transform to start from, in place of the identity. */
  itkSetGetDecoratedObjectInputMacro(InitialTransform, TransformType);
  /** More linear transforms to start from, side by side. They are copied as they are now. */
  void SetMoreStarts(const std::vector<const TransformType*>& starts);

  /** EM-ICP by default. */
  void SetMethod(MethodEnum method) { this->Change(m_Settings.method, method); }
  MethodEnum GetMethod() const { return m_Settings.method; }

  /** Rigid by default. */
  void SetTransformModel(TransformModelEnum model) { this->Change(m_Settings.transform, model); }
  TransformModelEnum GetTransformModel() const { return m_Settings.transform; }

  /** Euclidean by default. */
  void SetDistance(DistanceEnum distance) { this->Change(m_Settings.distance, distance); }
  DistanceEnum GetDistance() const { return m_Settings.distance; }

  /** For the Mahalanobis distance: none, one for all points, or one for each in the order of the points' container. If
   * neither set has any, they are estimated from neighbours. */
  void SetFixedCovariances(const CovarianceListType& covariances) { this->Change(m_FixedCovariances, covariances); }
  void SetMovingCovariances(const CovarianceListType& covariances) { this->Change(m_MovingCovariances, covariances); }
  const CovarianceListType& GetFixedCovariances() const { return m_FixedCovariances; }
  const CovarianceListType& GetMovingCovariances() const { return m_MovingCovariances; }
  void SetNumberOfNeighbors(int count) { this->Change(m_Settings.neighbours, count); }
  int GetNumberOfNeighbors() const { return m_Settings.neighbours; }

  /** Whether a clearly better pose, found anywhere, replaces the start. On by default. */
  void SetPoseSearch(bool search) { this->Change(m_Settings.search, search); }
  bool GetPoseSearch() const { return m_Settings.search; }
  itkBooleanMacro(PoseSearch);

  /** Whether the nth fixed point is the nth moving one. Off by default. */
  void SetPaired(bool paired) { this->Change(m_Settings.paired, paired); }
  bool GetPaired() const { return m_Settings.paired; }
  itkBooleanMacro(Paired);

  /** The lengths between which annealing runs. With 0, the default, the data choose. */
  void SetInitialScale(double scale) { this->Change(m_Settings.initialScale, scale); }
  void SetFinalScale(double scale) { this->Change(m_Settings.finalScale, scale); }
  double GetInitialScale() const { return m_Settings.initialScale; }
  double GetFinalScale() const { return m_Settings.finalScale; }

  /** Of a deformation. The default is 1, and more is smoother. */
  void SetStiffness(double stiffness) { this->Change(m_Settings.stiffness, stiffness); }
  double GetStiffness() const { return m_Settings.stiffness; }

  /** The aligned moving set. */
  MovingPointSetType* GetOutput() { return static_cast<MovingPointSetType*>(this->ProcessObject::GetOutput(0)); }

  /** Fixed to moving, and moving to fixed. The decorated forms connect to other filters before an update. */
  const DecoratedTransformType* GetTransformOutput() const { return this->GetDecoratedOutput(1); }
  const DecoratedTransformType* GetInverseTransformOutput() const { return this->GetDecoratedOutput(2); }
  const TransformType* GetTransform() const { return this->GetTransformOutput()->Get(); }
  const TransformType* GetInverseTransform() const { return this->GetInverseTransformOutput()->Get(); }

  /** What the last update found. These throw if there was none, or if it failed. */
  const cudafilters::AlignmentResult& GetResult() const;
  double GetResidual() const { return this->GetResult().residual; }
  double GetInlierShare() const { return this->GetResult().inlierShare; }
  bool GetDoubtful() const { return this->GetResult().verdict.Doubtful(); }
  /** The verdict as one sentence. */
  std::string GetVerdict() const { return cudafilters::Describe(this->GetResult().verdict); }
  /** The text of the command's report.json. */
  std::string GetReport() const { return cudafilters::ReportJson(this->GetResult()); }

 protected:
  CudaPointSetRegistrationFilter();
  ~CudaPointSetRegistrationFilter() override = default;

  using Superclass::MakeOutput;
  DataObject::Pointer MakeOutput(DataObjectPointerArraySizeType index) override;
  void GenerateOutputInformation() override { this->GetOutput()->CopyInformation(this->GetMovingPointSet()); }
  void GenerateData() override;
  void PrintSelf(std::ostream& os, Indent indent) const override;

 private:
  template <typename T>
  void Change(T& setting, const T& value) {
    if (setting != value) {
      setting = value;
      this->Modified();
    }
  }
  const DecoratedTransformType* GetDecoratedOutput(unsigned int index) const {
    return static_cast<const DecoratedTransformType*>(this->ProcessObject::GetOutput(index));
  }
  void SetTransformOutput(unsigned int index, const cudafilters::TransformChain& chain,
                          const cudafilters::Vec3& centre);
  void SetOutputPoints(const std::vector<cudafilters::Vec3>& points);

  cudafilters::AlignmentSettings m_Settings;
  CovarianceListType m_FixedCovariances;
  CovarianceListType m_MovingCovariances;
  std::optional<cudafilters::AlignmentResult> m_Result;
};

}  // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#include "itkCudaPointSetRegistrationFilter.hxx"
#endif

#endif
