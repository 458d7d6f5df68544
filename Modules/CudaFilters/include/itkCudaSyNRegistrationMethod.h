#ifndef itkCudaSyNRegistrationMethod_h
#define itkCudaSyNRegistrationMethod_h

#include "itkCudaImageMetricBridge.h"
#include "itkCudaRegistrationMethod.h"
#include "itkCudaSyNExecution.h"
#include "itkSyNImageRegistrationMethod.h"

namespace itk {

/** \class CudaSyNRegistrationMethod
 * \brief Replaces an instantiation of SyNImageRegistrationMethod. Its loop runs in core, where the fields stay from the
 * first level to the last.
 *
 * Observers get every iteration. The two transforms to the middle get their fields when a program asks for one of
 * them, and from then on after every iteration. With a metric that core lacks the loop stays in the stock class, and
 * only smooths and inverts the fields in core.
 *
 * \ingroup CudaFilters
 */
template <typename TStockMethod>
class ITK_TEMPLATE_EXPORT CudaSyNRegistrationMethod : public CudaRegistrationMethod<TStockMethod>,
                                                      public CudaSyNExecution {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaSyNRegistrationMethod);

  using Self = CudaSyNRegistrationMethod;
  using Superclass = CudaRegistrationMethod<TStockMethod>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using OutputTransformType = typename TStockMethod::OutputTransformType;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaSyNRegistrationMethod"; }

  const OutputTransformType* GetFixedToMiddleTransform() const override { return this->Shared(0); }
  const OutputTransformType* GetMovingToMiddleTransform() const override { return this->Shared(1); }
  OutputTransformType* GetModifiableFixedToMiddleTransform() override { return this->Shared(0); }
  OutputTransformType* GetModifiableMovingToMiddleTransform() override { return this->Shared(1); }
#if !defined(ITK_FUTURE_LEGACY_REMOVE)
  OutputTransformType* GetFixedToMiddleTransform() override {
    return this->Shared(0);
  }
  OutputTransformType* GetMovingToMiddleTransform() override {
    return this->Shared(1);
  }
#endif
  void SetFixedToMiddleTransform(OutputTransformType* transform) override {
    this->Share();
    Superclass::SetFixedToMiddleTransform(transform);
  }
  void SetMovingToMiddleTransform(OutputTransformType* transform) override {
    this->Share();
    Superclass::SetMovingToMiddleTransform(transform);
  }

 protected:
  using Real = typename TStockMethod::RealType;
  using Field = typename TStockMethod::DisplacementFieldType;
  using FieldPointer = typename Field::Pointer;

  CudaSyNRegistrationMethod() = default;
  ~CudaSyNRegistrationMethod() override {
    this->ReleaseMetrics();
  }

  void GenerateData() override;
  void InitializeRegistrationAtEachLevel(SizeValueType level) override;
  void StartOptimization() override;

  FieldPointer ComputeUpdateField(const typename TStockMethod::FixedImagesContainerType fixedImages,
                                  const typename TStockMethod::PointSetsContainerType fixedPointSets,
                                  const typename TStockMethod::TransformBaseType* fixedTransform,
                                  const typename TStockMethod::MovingImagesContainerType movingImages,
                                  const typename TStockMethod::PointSetsContainerType movingPointSets,
                                  const typename TStockMethod::TransformBaseType* movingTransform,
                                  const typename TStockMethod::FixedImageMasksContainerType fixedMasks,
                                  const typename TStockMethod::MovingImageMasksContainerType movingMasks,
                                  Real& value) override {
    const FieldPointer gradient =
        this->ComputeMetricGradientField(fixedImages, fixedPointSets, fixedTransform, movingImages, movingPointSets,
                                         movingTransform, fixedMasks, movingMasks, value);
    return this->Smooth(*gradient, this->GetGaussianSmoothingVarianceForTheUpdateField(), this->m_LearningRate);
  }

  FieldPointer GaussianSmoothDisplacementField(const Field* field, const Real variance) override {
    return this->Smooth(*field, variance, std::nullopt);
  }

  FieldPointer InvertDisplacementField(const Field* field, const Field* estimate) override {
    const auto start = estimate != nullptr ? std::optional(CudaFiltersBridge::ViewOf(*estimate)) : std::nullopt;
    return this->Generate(estimate != nullptr ? *estimate : *field, "InvertDisplacementField",
                          [&](const cudafilters::MutableImageView& output, const cudafilters::Context& context) {
                            cudafilters::InvertSynField(CudaFiltersBridge::ViewOf(*field), start, output, context);
                          });
  }

  void PrintSelf(std::ostream& os, Indent indent) const override {
    const_cast<Self*>(this)->Deliver();
    Superclass::PrintSelf(os, indent);
    this->PrintExecution(os, indent);
  }

 private:
  using ImageMetric = typename TStockMethod::ImageMetricType;
  using MultiMetric = typename TStockMethod::MultiMetricType;
  using Composite = typename TStockMethod::CompositeTransformType;
  using Mask = typename TStockMethod::ImageMaskSpatialObjectType;

  struct Term {
    typename ImageMetric::Pointer metric;
    CudaImageMetricExecution* execution;
  };

  // A side is 0 for fixed and 1 for moving.
  OutputTransformType* ToMiddle(int side) const {
    return side == 0 ? this->m_FixedToMiddleTransform : this->m_MovingToMiddleTransform;
  }
  OutputTransformType* Shared(int side) const {
    const_cast<Self*>(this)->Share();
    return this->ToMiddle(side);
  }

  cudafilters::Syn::Fields ViewFields() const override;
  void CopyFields(const cudafilters::Syn& syn) override;

  /** Finds the metrics, and gives them an identity field as the stock class does. Returns a clause that says why the
   * level cannot run in core, or nothing. */
  std::string PrepareMetrics();
  void ReleaseMetrics();
  cudafilters::SynLevel GetLevel();
  cudafilters::SynStep GetStep(const cudafilters::Geometry& grid);
  /** Sets a metric to compare the level's images through the present fields. */
  void CatchUp(ImageMetric& metric);

  FieldPointer Smooth(const Field& field, double variance, std::optional<double> longest) {
    const cudafilters::ImageView view = CudaFiltersBridge::ViewOf(field);
    return this->Generate(field, "GaussianSmoothDisplacementField",
                          [&](const cudafilters::MutableImageView& output, const cudafilters::Context& context) {
                            cudafilters::SmoothSynField(view, output,
                                                        CudaFiltersBridge::SynSmoothingFor(variance, view.geometry),
                                                        longest, context);
                          });
  }

  template <typename TJob>
  FieldPointer Generate(const Field& like, const char* step, const TJob& job) {
    FieldPointer output = CudaFiltersBridge::NewField<Field>(CudaFiltersBridge::GeometryOf(like));
    this->RunStep(
        step, [&](const cudafilters::Context& context) { job(CudaFiltersBridge::MutableViewOf(*output), context); });
    return output;
  }

  std::vector<Term> m_Terms;
  std::array<typename Composite::Pointer, 2> m_InitialTransforms;
};

}  // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#include "itkCudaSyNRegistrationMethod.hxx"
#endif

#endif
