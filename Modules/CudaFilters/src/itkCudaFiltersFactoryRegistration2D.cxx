#include "itkCudaFiltersFactoryRegistration.hxx"
#include "itkCudaStockMetricInstances.h"

namespace itk {

CUDAFILTERS_STOCK_METRICS(template, float, 2);
CUDAFILTERS_STOCK_METRICS(template, double, 2);

// No registration method is listed: each is slow to compile, and slices leave it little work of its own.
void CudaFiltersFactory::AddListedRegistrationTypes2D() {
  AddMetrics<Image<float, 2>>();
  AddMetrics<Image<double, 2>>();
}

}  // namespace itk
