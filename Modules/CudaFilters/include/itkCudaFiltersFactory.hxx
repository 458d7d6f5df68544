#ifndef itkCudaFiltersFactory_hxx
#define itkCudaFiltersFactory_hxx

#include "itkCudaConvolutionImageFilter.h"
#include "itkCudaDiscreteGaussianImageFilter.h"
#include "itkCudaFFTConvolutionImageFilter.h"
#include "itkCudaFiltersFactory.h"
#include "itkCudaImageToHistogramFilter.h"
#include "itkCudaResampleImageFilter.h"
#include "itkCudaSmoothingRecursiveGaussianImageFilter.h"

namespace itk {

template <typename TImage>
void CudaFiltersFactory::AddImageType() {
  Override<CudaConvolutionImageFilter<TImage>, ConvolutionImageFilter<TImage>>();
  Override<CudaFFTConvolutionImageFilter<TImage>, FFTConvolutionImageFilter<TImage>>();
  Override<CudaDiscreteGaussianImageFilter<TImage, TImage>, DiscreteGaussianImageFilter<TImage, TImage>>();
  Override<CudaSmoothingRecursiveGaussianImageFilter<TImage>, SmoothingRecursiveGaussianImageFilter<TImage>>();
  Override<CudaResampleImageFilter<TImage, TImage>, ResampleImageFilter<TImage, TImage>>();
  Override<CudaImageToHistogramFilter<TImage>, Statistics::ImageToHistogramFilter<TImage>>();
}

}  // namespace itk

#endif
