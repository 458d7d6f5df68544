#ifndef itkCudaResampleImageFilter_h
#define itkCudaResampleImageFilter_h

#include "core/resampling/resample.h"
#include "itkCudaDropInImageFilter.h"
#include "itkResampleImageFilter.h"
#include "itkVectorImage.h"

namespace itk {

/** \class CudaResampleImageFilter
 * \brief ResampleImageFilter on the GPU.
 *
 * It takes ITK's nearest, linear, B-spline, windowed-sinc and Gaussian interpolators, the Gaussian one for labels,
 * LabelImageGenericInterpolateImageFunction over the linear one, and the nearest-neighbour extrapolator; and linear,
 * B-spline and displacement-field transforms and their composites. With anything else the stock class runs, and
 * GetFallbackReason() says why.
 *
 * \ingroup CudaFilters
 */
template <typename TInputImage, typename TOutputImage, typename TInterpolatorPrecisionType = double,
          typename TTransformPrecisionType = TInterpolatorPrecisionType>
class ITK_TEMPLATE_EXPORT CudaResampleImageFilter
    : public CudaDropInImageFilter<
          ResampleImageFilter<TInputImage, TOutputImage, TInterpolatorPrecisionType, TTransformPrecisionType>> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaResampleImageFilter);

  using Self = CudaResampleImageFilter;
  using Superclass = CudaDropInImageFilter<
      ResampleImageFilter<TInputImage, TOutputImage, TInterpolatorPrecisionType, TTransformPrecisionType>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaResampleImageFilter"; }

  /** Lets the GPU's texture unit stand in for the linear interpolator. Its weights have 8 bits. Off by default. */
  itkSetMacro(UseTexture, bool);
  itkGetConstMacro(UseTexture, bool);
  itkBooleanMacro(UseTexture);

 protected:
  CudaResampleImageFilter() = default;
  ~CudaResampleImageFilter() override = default;

  std::string GetUnsupportedReason() const override;
  void GenerateInputRequestedRegion() override;
  void GenerateInCore(const cudafilters::ImageView& input, const cudafilters::MutableImageView& output,
                      const cudafilters::Context& context) override;
  void PrintSelf(std::ostream& os, Indent indent) const override;

 private:
  template <typename TImage>
  static constexpr bool IsPlain =
      !std::is_same_v<typename TImage::PixelType, bool> &&
      (std::is_base_of_v<Image<typename TImage::PixelType, TImage::ImageDimension>, TImage> ||
       std::is_base_of_v<VectorImage<typename TImage::InternalPixelType, TImage::ImageDimension>, TImage>);
  static constexpr bool HasPlainImages = IsPlain<TInputImage> && IsPlain<TOutputImage>;
  static constexpr bool HasOneDimension = TInputImage::ImageDimension == TOutputImage::ImageDimension;
  static constexpr bool HasOneCoordinateType = std::is_same_v<TInterpolatorPrecisionType, TTransformPrecisionType>;

  /** Only for a configuration that core supports. */
  cudafilters::ResampleSettings GetSettings() const;

  bool m_UseTexture{false};
};

}  // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#include "itkCudaResampleImageFilter.hxx"
#endif

#endif
