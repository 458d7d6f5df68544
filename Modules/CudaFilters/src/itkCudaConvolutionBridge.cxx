#include "itkCudaConvolutionBridge.h"

#include "itkGaussianOperator.h"

namespace itk::CudaConvolutionBridge {

std::vector<double> DiscreteGaussianKernel(double variance, double maximumError, unsigned int maximumRadius) {
  if (!std::isfinite(variance) || variance < 0) {
    throw ExceptionObject(
        __FILE__, __LINE__,
        cudafilters::Concat("The Gaussian's variance is ", variance, "; give a finite value of 0 or more."),
        ITK_LOCATION);
  }
  GaussianOperator<double, 1> stock;
  stock.SetVariance(variance);
  stock.SetMaximumError(maximumError);
  stock.SetMaximumKernelWidth(maximumRadius);
  stock.CreateDirectional();
  if (std::all_of(stock.Begin(), stock.End(), [](double weight) { return std::isfinite(weight); })) {
    return {stock.Begin(), stock.End()};
  }
  return cudafilters::WideDiscreteGaussianKernel(variance, maximumError, maximumRadius);
}

}  // namespace itk::CudaConvolutionBridge
