#ifndef itkCudaMeanSquaresImageToImageMetricv4_h
#define itkCudaMeanSquaresImageToImageMetricv4_h

#include "itkCudaDropInImageMetric.h"
#include "itkMeanSquaresImageToImageMetricv4.h"

namespace itk {

/** \class CudaMeanSquaresImageToImageMetricv4
 * \brief Replaces MeanSquaresImageToImageMetricv4.
 * \ingroup CudaFilters
 */
template <typename TFixedImage, typename TMovingImage, typename TVirtualImage = TFixedImage, typename TReal = double>
class ITK_TEMPLATE_EXPORT CudaMeanSquaresImageToImageMetricv4
    : public CudaDropInImageMetric<MeanSquaresImageToImageMetricv4<TFixedImage, TMovingImage, TVirtualImage, TReal>> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMeanSquaresImageToImageMetricv4);

  using Self = CudaMeanSquaresImageToImageMetricv4;
  using Superclass =
      CudaDropInImageMetric<MeanSquaresImageToImageMetricv4<TFixedImage, TMovingImage, TVirtualImage, TReal>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaMeanSquaresImageToImageMetricv4"; }

 protected:
  CudaMeanSquaresImageToImageMetricv4() = default;
  ~CudaMeanSquaresImageToImageMetricv4() override = default;

  cudafilters::ImageMetricSettings GetSettings() const override {
    return {cudafilters::ImageMetricSettings::Kind::MeanSquares};
  }
  std::string GetOwnUnsupportedReason() const override { return this->WhyNoCorrection(); }
};

}  // namespace itk

#endif
