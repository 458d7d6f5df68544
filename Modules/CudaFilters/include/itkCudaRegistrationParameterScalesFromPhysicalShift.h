#ifndef itkCudaRegistrationParameterScalesFromPhysicalShift_h
#define itkCudaRegistrationParameterScalesFromPhysicalShift_h

#include "itkCudaExecution.h"
#include "itkCudaRegistrationBridge.h"
#include "itkCudaTransformBridge.h"
#include "itkRegistrationParameterScalesFromPhysicalShift.h"

namespace itk {

/** \class CudaRegistrationParameterScalesFromPhysicalShift
 * \brief Replaces the stock estimator where it is slow: for B-splines and displacement fields as the moving transform.
 *
 * For a linear transform the stock class maps only the domain's corners, so that work stays with it.
 *
 * \ingroup CudaFilters
 */
template <typename TMetric>
class ITK_TEMPLATE_EXPORT CudaRegistrationParameterScalesFromPhysicalShift
    : public RegistrationParameterScalesFromPhysicalShift<TMetric>,
      public CudaExecution {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaRegistrationParameterScalesFromPhysicalShift);

  using Self = CudaRegistrationParameterScalesFromPhysicalShift;
  using Superclass = RegistrationParameterScalesFromPhysicalShift<TMetric>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using typename Superclass::ParametersType;
  using typename Superclass::ScalesType;

  static_assert(std::is_same_v<typename Superclass::FloatType, double>, "The metric has to compute in double.");

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaRegistrationParameterScalesFromPhysicalShift"; }

  void EstimateScales(ScalesType& scales) override {
    std::optional<double> least;
    if (this->SamplesTheGrid() && this->IsBSplineTransform() && this->Lack().empty()) {
      CudaFiltersBridge::RunOnHost(*this, "EstimateScales", [&] {
        this->SetScalesSamplingStrategy();
        this->SampleVirtualDomain();
        least = CudaFiltersBridge::LeastSplineShift(
            this->Moving(),
            CudaFiltersBridge::GeometryOf(*this->m_Metric->GetVirtualImage(), this->GetVirtualDomainCentralRegion()),
            this->GetSmallParameterVariation(),
            [&](const ParametersType& delta) { return this->ComputeMaximumVoxelShift(delta); });
      });
    }
    if (!least) {
      return Superclass::EstimateScales(scales);
    }
    scales.SetSize(this->GetNumberOfLocalParameters());
    scales.Fill(*least);
  }

  double EstimateStepScale(const ParametersType& step) override {
    if (!this->SamplesTheGrid() || !this->TransformHasLocalSupportForScalesEstimation()) {
      return Superclass::EstimateStepScale(step);
    }
    if (const std::string reason = this->Lack(); !reason.empty()) {
      this->NoteFallback(reason, "EstimateStepScale");
      return Superclass::EstimateStepScale(step);
    }
    double shift = 0;
    this->RunInCore(
        [&](const cudafilters::Context& context) {
          shift = CudaFiltersBridge::LargestStepShift(
              this->Moving(), CudaFiltersBridge::GeometryOf(*this->m_Metric->GetVirtualImage()), step, context);
        },
        "EstimateStepScale");
    return shift;
  }

 protected:
  CudaRegistrationParameterScalesFromPhysicalShift() = default;
  ~CudaRegistrationParameterScalesFromPhysicalShift() override = default;

  void PrintSelf(std::ostream& os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    this->PrintExecution(os, indent);
  }

 private:
  bool SamplesTheGrid() {
    return this->CheckAndSetInputs() && this->GetTransformForward() && !this->m_VirtualDomainPointSet &&
           this->m_Metric->SupportsArbitraryVirtualDomainSamples() && this->m_Metric->GetVirtualImage() != nullptr;
  }
  auto& Moving() { return *this->m_Metric->GetModifiableMovingTransform(); }
  std::string Lack() { return CudaFiltersBridge::WhyNoChain(this->Moving()); }
};

}  // namespace itk

#endif
