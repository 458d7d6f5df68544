#ifndef itkCudaCorrelationImageToImageMetricv4_h
#define itkCudaCorrelationImageToImageMetricv4_h

#include "itkCorrelationImageToImageMetricv4.h"
#include "itkCudaDropInImageMetric.h"

namespace itk {

/** \class CudaCorrelationImageToImageMetricv4
 * \brief Replaces CorrelationImageToImageMetricv4.
 * \ingroup CudaFilters
 */
template <typename TFixedImage, typename TMovingImage, typename TVirtualImage = TFixedImage, typename TReal = double>
class ITK_TEMPLATE_EXPORT CudaCorrelationImageToImageMetricv4
    : public CudaDropInImageMetric<CorrelationImageToImageMetricv4<TFixedImage, TMovingImage, TVirtualImage, TReal>> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaCorrelationImageToImageMetricv4);

  using Self = CudaCorrelationImageToImageMetricv4;
  using Superclass =
      CudaDropInImageMetric<CorrelationImageToImageMetricv4<TFixedImage, TMovingImage, TVirtualImage, TReal>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaCorrelationImageToImageMetricv4"; }

 protected:
  CudaCorrelationImageToImageMetricv4() = default;
  ~CudaCorrelationImageToImageMetricv4() override = default;

  cudafilters::ImageMetricSettings GetSettings() const override {
    return {cudafilters::ImageMetricSettings::Kind::Correlation};
  }
  std::string GetOwnUnsupportedReason() const override {
    return this->HasLocalSupport() ? "ITK defines no correlation for a displacement field" : "";
  }
};

}  // namespace itk

#endif
