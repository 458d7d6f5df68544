#ifndef itkCudaFFTConvolutionImageFilter_h
#define itkCudaFFTConvolutionImageFilter_h

#include "itkCudaConvolutionImageFilterBase.h"
#include "itkFFTConvolutionImageFilter.h"

namespace itk {

/** \class CudaFFTConvolutionImageFilter
 * \brief Replaces FFTConvolutionImageFilter, and by default takes the FFT method.
 *
 * The pixel types decide the precision, and core chooses its own padding, so TInternalPrecision and
 * SizeGreatestPrimeFactor matter only when the stock class runs. Its constructor needs ITK's FFT factories registered.
 *
 * \ingroup CudaFilters
 */
template <typename TInputImage, typename TKernelImage = TInputImage, typename TOutputImage = TInputImage,
          typename TInternalPrecision = double>
class ITK_TEMPLATE_EXPORT CudaFFTConvolutionImageFilter
    : public CudaConvolutionImageFilterBase<
          FFTConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage, TInternalPrecision>> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaFFTConvolutionImageFilter);

  using Self = CudaFFTConvolutionImageFilter;
  using Superclass = CudaConvolutionImageFilterBase<
      FFTConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage, TInternalPrecision>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaFFTConvolutionImageFilter"; }

 protected:
  CudaFFTConvolutionImageFilter() : Superclass(cudafilters::ConvolutionMethod::Fft) {}
  ~CudaFFTConvolutionImageFilter() override = default;
};

}  // namespace itk

#endif
