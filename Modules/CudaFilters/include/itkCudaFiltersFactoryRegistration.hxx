#ifndef itkCudaFiltersFactoryRegistration_hxx
#define itkCudaFiltersFactoryRegistration_hxx

#include "itkCudaANTSNeighborhoodCorrelationImageToImageMetricv4.h"
#include "itkCudaCorrelationImageToImageMetricv4.h"
#include "itkCudaFiltersFactory.h"
#include "itkCudaMattesMutualInformationImageToImageMetricv4.h"
#include "itkCudaMeanSquaresImageToImageMetricv4.h"
#include "itkCudaRegistrationParameterScalesFromPhysicalShift.h"
#include "itkCudaSyNRegistrationMethod.h"

namespace itk {
namespace CudaFiltersBridge {

template <typename TStockMethod>
struct ReplacementFor {
  using Type = CudaRegistrationMethod<TStockMethod>;
};

template <typename... TArguments>
struct ReplacementFor<SyNImageRegistrationMethod<TArguments...>> {
  using Type = CudaSyNRegistrationMethod<SyNImageRegistrationMethod<TArguments...>>;
};

template <typename TMetric>
void OverrideEstimator() {
  CudaFiltersFactory::Override<CudaRegistrationParameterScalesFromPhysicalShift<TMetric>,
                               RegistrationParameterScalesFromPhysicalShift<TMetric>>();
}

template <typename TOurs, typename TStock>
void OverrideMetric() {
  CudaFiltersFactory::Override<TOurs, TStock>();
  OverrideEstimator<TStock>();
}

}  // namespace CudaFiltersBridge

template <typename TFixedImage, typename TMovingImage>
void CudaFiltersFactory::AddMetrics() {
  using CudaFiltersBridge::OverrideMetric;
  OverrideMetric<CudaMattesMutualInformationImageToImageMetricv4<TFixedImage, TMovingImage>,
                 MattesMutualInformationImageToImageMetricv4<TFixedImage, TMovingImage>>();
  OverrideMetric<CudaMeanSquaresImageToImageMetricv4<TFixedImage, TMovingImage>,
                 MeanSquaresImageToImageMetricv4<TFixedImage, TMovingImage>>();
  OverrideMetric<CudaCorrelationImageToImageMetricv4<TFixedImage, TMovingImage>,
                 CorrelationImageToImageMetricv4<TFixedImage, TMovingImage>>();
  OverrideMetric<CudaANTSNeighborhoodCorrelationImageToImageMetricv4<TFixedImage, TMovingImage>,
                 ANTSNeighborhoodCorrelationImageToImageMetricv4<TFixedImage, TMovingImage>>();
  CudaFiltersBridge::OverrideEstimator<ImageToImageMetricv4<TFixedImage, TMovingImage>>();
}

template <typename TStockRegistration>
void CudaFiltersFactory::AddRegistration() {
  using Ours = typename CudaFiltersBridge::ReplacementFor<TStockRegistration>::Type;
  Override<Ours, TStockRegistration>();
  Override<typename Ours::ShrinkOverrideType, typename TStockRegistration::ShrinkFilterType>();
}

}  // namespace itk

#endif
