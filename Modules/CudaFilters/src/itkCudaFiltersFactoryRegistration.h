#ifndef itkCudaFiltersFactoryRegistration_h
#define itkCudaFiltersFactoryRegistration_h

#include "itkBSplineTransform.h"
#include "itkCudaFiltersFactoryRegistration.hxx"

namespace itk {

/** The listed types of one dimension, whose rigid transforms are given. */
template <unsigned int VDimension, typename... TRigid>
void AddRegistrationTypes() {
  using Float = Image<float, VDimension>;
  using Double = Image<double, VDimension>;
  CudaFiltersFactory::AddMetrics<Float>();
  CudaFiltersFactory::AddMetrics<Double>();
  CudaFiltersFactory::AddRegistration<ImageRegistrationMethodv4<Float, Float>>();
  CudaFiltersFactory::AddRegistration<ImageRegistrationMethodv4<Double, Double>>();
  CudaFiltersFactory::AddRegistration<ImageRegistrationMethodv4<Float, Float, AffineTransform<double, VDimension>>>();
  CudaFiltersFactory::AddRegistration<ImageRegistrationMethodv4<Float, Float, BSplineTransform<double, VDimension>>>();
  (CudaFiltersFactory::AddRegistration<ImageRegistrationMethodv4<Float, Float, TRigid>>(), ...);
  CudaFiltersFactory::AddRegistration<SyNImageRegistrationMethod<Float, Float>>();
}

}  // namespace itk

#endif
