#include "itkCudaFiltersFactoryRegistration.h"
#include "itkCudaStockMetricInstances.h"
#include "itkEuler3DTransform.h"
#include "itkVersorRigid3DTransform.h"

namespace itk {

CUDAFILTERS_STOCK_METRICS(template, float, 3);
CUDAFILTERS_STOCK_METRICS(template, double, 3);

void CudaFiltersFactory::AddListedRegistrationTypes3D() {
  AddRegistrationTypes<3, Euler3DTransform<double>, VersorRigid3DTransform<double>>();
}

}  // namespace itk
