#include "itkCudaFiltersFactoryRegistration.h"
#include "itkCudaStockMetricInstances.h"
#include "itkEuler2DTransform.h"

namespace itk {

CUDAFILTERS_STOCK_METRICS(template, float, 2);
CUDAFILTERS_STOCK_METRICS(template, double, 2);

void CudaFiltersFactory::AddListedRegistrationTypes2D() {
  AddRegistrationTypes<2, Euler2DTransform<double>>();
}

}  // namespace itk
