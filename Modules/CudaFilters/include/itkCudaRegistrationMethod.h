#ifndef itkCudaRegistrationMethod_h
#define itkCudaRegistrationMethod_h

#include <random>

#include "itkCudaRegistrationBridge.h"
#include "itkImageRegistrationMethodv4.h"

namespace itk {

/** \class CudaVirtualDomainShrinkFilter
 * \brief The stock ShrinkImageFilter, except that it leaves out the pixels of a CudaRegistrationMethod's virtual
 * domain, which nothing reads.
 * \ingroup CudaFilters
 */
template <typename TStockFilter>
class ITK_TEMPLATE_EXPORT CudaVirtualDomainShrinkFilter : public TStockFilter {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaVirtualDomainShrinkFilter);

  using Self = CudaVirtualDomainShrinkFilter;
  using Pointer = SmartPointer<Self>;
  using ImagePointer = typename TStockFilter::OutputImageType::Pointer;

  itkFactorylessNewMacro(Self);

  /** While it lives, the image that `domain` points to is a virtual domain to the filters on this thread. */
  class Scope {
   public:
    explicit Scope(const ImagePointer& domain) : m_Outer(std::exchange(s_Domain, &domain)) {}
    ~Scope() { s_Domain = m_Outer; }
    ITK_DISALLOW_COPY_AND_MOVE(Scope);

   private:
    const ImagePointer* m_Outer;
  };

 protected:
  CudaVirtualDomainShrinkFilter() = default;
  ~CudaVirtualDomainShrinkFilter() override = default;

  void GenerateData() override {
    if (s_Domain == nullptr || s_Domain->GetPointer() != static_cast<const DataObject*>(this->GetInput())) {
      TStockFilter::GenerateData();
    }
  }

 private:
  static inline thread_local const ImagePointer* s_Domain = nullptr;
};

/** \class CudaRegistrationMethod
 * \brief Replaces an instantiation of ImageRegistrationMethodv4, or of a class derived from it.
 *
 * It draws the very same sampled points, on all of the host's threads. The heavy work is in the metric, the smoothing
 * filters and the scales estimator, which CudaFiltersFactory replaces whatever the class of the registration.
 *
 * \ingroup CudaFilters
 */
template <typename TStockMethod>
class ITK_TEMPLATE_EXPORT CudaRegistrationMethod : public TStockMethod {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaRegistrationMethod);

  using Self = CudaRegistrationMethod;
  using Superclass = TStockMethod;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using ShrinkOverrideType = CudaVirtualDomainShrinkFilter<typename TStockMethod::ShrinkFilterType>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaRegistrationMethod"; }

 protected:
  CudaRegistrationMethod() = default;
  ~CudaRegistrationMethod() override = default;

  void InitializeRegistrationAtEachLevel(const SizeValueType level) override {
    const typename ShrinkOverrideType::Scope scope(this->m_VirtualDomainImage);
    Superclass::InitializeRegistrationAtEachLevel(level);
  }

  void SetMetricSamplePoints() override {
    using ImageMetric = typename TStockMethod::ImageMetricType;
    using Strategy = ImageRegistrationMethodv4Enums::MetricSamplingStrategy;
    std::vector<ImageMetric*> metrics;
    if (const auto* several =
            dynamic_cast<const typename TStockMethod::MultiMetricType*>(this->m_Metric.GetPointer())) {
      for (const auto& metric : several->GetMetricQueue()) {
        metrics.push_back(dynamic_cast<ImageMetric*>(metric.GetPointer()));
      }
    } else {
      metrics.push_back(dynamic_cast<ImageMetric*>(this->m_Metric.GetPointer()));
    }
    const bool random = this->m_MetricSamplingStrategy == Strategy::RANDOM;
    if (metrics.empty() || std::count(metrics.begin(), metrics.end(), nullptr) > 0 ||
        (!random && this->m_MetricSamplingStrategy != Strategy::REGULAR)) {
      return Superclass::SetMetricSamplePoints();
    }
    const auto nextSeed = [&]() -> std::uint32_t {
      return this->m_ReseedIterator ? std::random_device()() : this->m_CurrentRandomSeed++;
    };
    for (ImageMetric* metric : metrics) {
      const cudafilters::SampleSettings settings{random, this->m_MetricSamplingPercentagePerLevel[this->m_CurrentLevel],
                                                 nextSeed(), random ? nextSeed() : 0,
                                                 std::is_same_v<typename TStockMethod::RealType, float>};
      const auto set = ImageMetric::VirtualPointSetType::New();
      CudaFiltersBridge::RunOnHost(*this, "SetMetricSamplePoints", [&] {
        CudaFiltersBridge::DrawSamplePoints<TStockMethod::ImageDimension>(*metrics[0]->GetVirtualImage(),
                                                                          metrics[0]->GetFixedImageMask(), settings,
                                                                          set->GetPoints()->CastToSTLContainer());
      });
      metric->SetVirtualSampledPointSet(set);
      metric->UseSampledPointSetOn();
      metric->UseVirtualSampledPointSetOn();
    }
  }
};

}  // namespace itk

#endif
