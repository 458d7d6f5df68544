#ifndef itkCudaANTSNeighborhoodCorrelationImageToImageMetricv4_h
#define itkCudaANTSNeighborhoodCorrelationImageToImageMetricv4_h

#include "itkANTSNeighborhoodCorrelationImageToImageMetricv4.h"
#include "itkCudaDropInImageMetric.h"

namespace itk {

/** \class CudaANTSNeighborhoodCorrelationImageToImageMetricv4
 * \brief Replaces ANTSNeighborhoodCorrelationImageToImageMetricv4.
 * \ingroup CudaFilters
 */
template <typename TFixedImage, typename TMovingImage, typename TVirtualImage = TFixedImage, typename TReal = double>
class ITK_TEMPLATE_EXPORT CudaANTSNeighborhoodCorrelationImageToImageMetricv4
    : public CudaDropInImageMetric<
          ANTSNeighborhoodCorrelationImageToImageMetricv4<TFixedImage, TMovingImage, TVirtualImage, TReal>> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaANTSNeighborhoodCorrelationImageToImageMetricv4);

  using Self = CudaANTSNeighborhoodCorrelationImageToImageMetricv4;
  using Superclass = CudaDropInImageMetric<
      ANTSNeighborhoodCorrelationImageToImageMetricv4<TFixedImage, TMovingImage, TVirtualImage, TReal>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaANTSNeighborhoodCorrelationImageToImageMetricv4"; }

 protected:
  CudaANTSNeighborhoodCorrelationImageToImageMetricv4() = default;
  ~CudaANTSNeighborhoodCorrelationImageToImageMetricv4() override = default;

  cudafilters::ImageMetricSettings GetSettings() const override {
    cudafilters::ImageMetricSettings settings{cudafilters::ImageMetricSettings::Kind::NeighborhoodCorrelation};
    std::copy_n(this->GetRadius().begin(), std::min(Superclass::Dimension, 3U), settings.radius.begin());
    return settings;
  }
  std::string GetOwnUnsupportedReason() const override { return this->WhyNoCorrection(); }
};

}  // namespace itk

#endif
