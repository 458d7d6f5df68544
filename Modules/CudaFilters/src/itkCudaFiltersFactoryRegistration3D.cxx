#include "itkBSplineTransform.h"
#include "itkCudaFiltersFactoryRegistration.hxx"
#include "itkCudaStockMetricInstances.h"
#include "itkEuler3DTransform.h"
#include "itkVersorRigid3DTransform.h"

namespace itk {

CUDAFILTERS_STOCK_METRICS(template, float, 3);
CUDAFILTERS_STOCK_METRICS(template, double, 3);

void CudaFiltersFactory::AddListedRegistrationTypes3D() {
  using Volume = Image<float, 3>;
  AddMetrics<Volume>();
  AddMetrics<Image<double, 3>>();
  AddRegistration<ImageRegistrationMethodv4<Volume, Volume>>();
  AddRegistration<ImageRegistrationMethodv4<Volume, Volume, Euler3DTransform<double>>>();
  AddRegistration<ImageRegistrationMethodv4<Volume, Volume, VersorRigid3DTransform<double>>>();
  AddRegistration<ImageRegistrationMethodv4<Volume, Volume, AffineTransform<double, 3>>>();
  AddRegistration<ImageRegistrationMethodv4<Volume, Volume, BSplineTransform<double, 3, 3>>>();
  AddRegistration<SyNImageRegistrationMethod<Volume, Volume>>();
}

}  // namespace itk
