#ifndef itkCudaDropInImageMetric_h
#define itkCudaDropInImageMetric_h

#include "itkCudaImageMetricBridge.h"
#include "itkImageToImageMetricv4.h"

namespace itk {

/** \class CudaDropInImageMetric
 * \brief Stands between a stock v4 image metric and our class that replaces it.
 *
 * The stock class keeps its settings, its virtual domain and its sampled points. This one decides at each call between
 * core and the stock implementation. Images, masks and points are read again after every Initialize(), and when their
 * modified time changes.
 *
 * \ingroup CudaFilters
 */
template <typename TStockMetric>
class ITK_TEMPLATE_EXPORT CudaDropInImageMetric : public TStockMetric, public CudaImageMetricExecution {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaDropInImageMetric);

  using StockType = TStockMetric;

  void Initialize() override {
    m_CatchUp = nullptr;
    m_State = State::New;
    Common::Initialize();
    m_State = State::ForCore;
    if (const std::string reason = this->GetUnsupportedReason(); !reason.empty()) {
      this->FallBack(reason, "Initialize");
    } else if constexpr (HasCoreTypes) {
      this->InitializeForCore(this->GetParts());
    }
  }

 protected:
  using Common = typename TStockMetric::Superclass;  // ImageToImageMetricv4.
  static constexpr unsigned int Dimension = Common::VirtualImageDimension;
  using Real = typename Common::InternalComputationValueType;
  using Parts = CudaFiltersBridge::MetricParts<Real, Dimension>;

  template <typename TImage>
  static constexpr bool IsCoreImage =
      std::is_same_v<TImage, Image<float, Dimension>> || std::is_same_v<TImage, Image<double, Dimension>>;
  static constexpr bool HasCoreTypes =
      (Dimension == 2 || Dimension == 3) && IsCoreImage<typename Common::FixedImageType> &&
      IsCoreImage<typename Common::MovingImageType> &&
      std::is_same_v<
          typename Common::MetricTraits,
          DefaultImageToImageMetricTraitsv4<typename Common::FixedImageType, typename Common::MovingImageType,
                                            typename Common::VirtualImageType, Real>> &&
      (std::is_same_v<Real, double> || std::is_same_v<Real, float>);

  CudaDropInImageMetric() = default;
  ~CudaDropInImageMetric() override = default;

  /** The kind of metric, with the settings that only it has. */
  virtual cudafilters::ImageMetricSettings GetSettings() const = 0;
  /** A clause that says what core lacks for those settings, or nothing. */
  virtual std::string GetOwnUnsupportedReason() const { return {}; }

  virtual void InitializeForCore([[maybe_unused]] const Parts& parts) {
    if constexpr (HasCoreTypes) {
      this->InitializeInCore(parts, nullptr);
    }
  }

  /** Sets the value, once the derivative and the number of valid points are in place. */
  virtual void Accept(const cudafilters::MetricResult& result) {
    this->m_Value = result.value;
    this->VerifyNumberOfValidPoints(this->m_Value, *this->m_DerivativeResult);
  }

  void InitializeForIteration() const override {
    auto& self = const_cast<CudaDropInImageMetric&>(*this);
    if (const auto catchUp = std::exchange(self.m_CatchUp, nullptr)) {
      catchUp();
    }
    const std::string reason = this->GetUnsupportedReason();
    self.m_IterationIsInCore = reason.empty();
    if (!m_IterationIsInCore) {
      self.FallBack(reason, this->GetComputeDerivative() ? "GetValueAndDerivative" : "GetValue");
      TStockMetric::InitializeForIteration();
    } else if (this->GetComputeDerivative()) {
      this->m_DerivativeResult->SetSize(this->GetNumberOfParameters());
    }
  }

  void GetValueAndDerivativeExecute() const override {
    if (!m_IterationIsInCore) {
      TStockMetric::GetValueAndDerivativeExecute();
    } else if constexpr (HasCoreTypes) {
      auto& self = const_cast<CudaDropInImageMetric&>(*this);
      const cudafilters::MetricResult result =
          self.EvaluateInCore(this->GetParts(), this->GetCoreSettings(),
                              this->GetComputeDerivative() ? this->m_DerivativeResult->data_block() : nullptr);
      this->m_NumberOfValidPoints = result.validPoints;
      self.Accept(result);
    }
  }

  // Core makes its own gradient image, and no metric here reads the fixed one.
  void ComputeFixedImageGradientFilterImage() override {
    this->m_FixedImageGradientImage = nullptr;
    if (m_State == State::ForBoth) {
      TStockMetric::ComputeFixedImageGradientFilterImage();
    }
  }
  void ComputeMovingImageGradientFilterImage() const override {
    this->m_MovingImageGradientImage = nullptr;
    if (m_State == State::ForBoth) {
      TStockMetric::ComputeMovingImageGradientFilterImage();
    }
  }

  void PrintSelf(std::ostream& os, Indent indent) const override {
    TStockMetric::PrintSelf(os, indent);
    this->PrintExecution(os, indent);
  }

  /** For the metrics that obey it, ITK's correction truncates every point's share of every parameter. */
  std::string WhyNoCorrection() const {
    return this->GetUseFloatingPointCorrection() && !this->HasLocalSupport() ? "UseFloatingPointCorrection is on" : "";
  }

 private:
  enum class State { New, ForCore, ForBoth };

  cudafilters::ImageMetricSettings GetCoreSettings() const final {
    cudafilters::ImageMetricSettings settings = this->GetSettings();
    settings.gradientFilter = this->m_UseMovingImageGradientFilter;
    settings.computesInFloat = std::is_same_v<Real, float>;
    return settings;
  }

  std::string WhyNotForSyN() const final {
    return this->m_UseSampledPointSet ? "the metric samples points" : this->WhyNotTheseSettings();
  }

  void AcceptFromSyN(const cudafilters::MetricResult& result) final {
    typename Common::DerivativeType none;
    this->m_NumberOfValidPoints = result.validPoints;
    this->m_Value = result.value;
    this->VerifyNumberOfValidPoints(this->m_Value, none);
  }

  Parts GetParts() const {
    return {CudaFiltersBridge::MetricImageOf(*this->m_FixedImage),
            CudaFiltersBridge::MetricImageOf(*this->m_MovingImage),
            this->m_FixedImageMask.GetPointer(),
            this->m_MovingImageMask.GetPointer(),
            this->GetVirtualImage(),
            this->m_UseSampledPointSet
                ? std::optional(CudaFiltersBridge::MetricPointsOf(this->m_VirtualSampledPointSet.GetPointer()))
                : std::nullopt,
            this->m_FixedTransform.GetPointer(),
            this->m_MovingTransform.GetPointer(),
            this->GetMaximumNumberOfWorkUnits()};
  }

  template <typename TImage, typename TInterpolator>
  static bool IsLinear(const TInterpolator& interpolator) {
    return typeid(interpolator) == typeid(LinearInterpolateImageFunction<TImage, Real>);
  }

  std::string WhyNotTheseSettings() const {
    if constexpr (!HasCoreTypes) {
      return "CudaFilters takes only scalar 2D or 3D images of float or double";
    } else {
      if (!IsLinear<typename Common::FixedImageType>(*this->m_FixedInterpolator) ||
          !IsLinear<typename Common::MovingImageType>(*this->m_MovingInterpolator)) {
        return "an interpolator is not a LinearInterpolateImageFunction";
      }
      if (!this->GetGradientSourceIncludesMoving()) {
        return "the gradient source leaves out the moving image";
      }
      if (this->m_UseMovingImageGradientFilter
              ? this->m_MovingImageGradientFilter.GetPointer() != this->m_DefaultMovingImageGradientFilter.GetPointer()
              : this->m_MovingImageGradientCalculator.GetPointer() !=
                        this->m_DefaultMovingImageGradientCalculator.GetPointer() ||
                    !this->m_DefaultMovingImageGradientCalculator->GetUseImageDirection()) {
        return "the moving image's gradient filter or calculator is not the default one";
      }
      return this->GetOwnUnsupportedReason();
    }
  }

  std::string GetUnsupportedReason() const {
    if constexpr (!HasCoreTypes) {
      return this->WhyNotTheseSettings();
    } else {
      if (m_State == State::New || !this->m_FixedImage || !this->m_MovingImage || !this->m_FixedTransform ||
          !this->m_MovingTransform) {
        throw ExceptionObject(__FILE__, __LINE__,
                              "The metric is not initialised; set its images and transforms, and call Initialize.",
                              this->GetNameOfClass());
      }
      const std::string reason = this->WhyNotTheseSettings();
      return reason.empty() ? CudaFiltersBridge::WhyNoMetric(this->GetParts()) : reason;
    }
  }

  // A setting may change after Initialize, so the stock class's own preparations are made when it first has to run.
  void FallBack(const std::string& reason, const char* step) {
    this->NoteFallback(reason, step);
    if (m_State == State::ForCore) {
      m_State = State::ForBoth;
      TStockMetric::Initialize();
    }
  }

  State m_State{State::New};
  bool m_IterationIsInCore{false};
};

}  // namespace itk

#endif
