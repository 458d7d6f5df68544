#ifndef itkCudaConvolutionImageFilter_h
#define itkCudaConvolutionImageFilter_h

#include "itkConvolutionImageFilter.h"
#include "itkCudaConvolutionImageFilterBase.h"

namespace itk {

/** \class CudaConvolutionImageFilter
 * \brief Replaces ConvolutionImageFilter, and by default takes the cheapest of the direct, separable and FFT methods.
 * \ingroup CudaFilters
 */
template <typename TInputImage, typename TKernelImage = TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaConvolutionImageFilter
    : public CudaConvolutionImageFilterBase<ConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaConvolutionImageFilter);

  using Self = CudaConvolutionImageFilter;
  using Superclass = CudaConvolutionImageFilterBase<ConvolutionImageFilter<TInputImage, TKernelImage, TOutputImage>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaConvolutionImageFilter"; }

 protected:
  CudaConvolutionImageFilter() : Superclass(cudafilters::ConvolutionMethod::Auto) {}
  ~CudaConvolutionImageFilter() override = default;
};

}  // namespace itk

#endif
