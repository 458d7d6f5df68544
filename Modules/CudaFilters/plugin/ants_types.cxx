#include "plugin/ants_types.h"

#include "itkCudaFiltersFactoryRegistration.hxx"
#include "itkCudaResampleImageFilter.h"
#include "itkCudaStockMetricInstances.h"
#include "itkEuler3DTransform.h"
#include "plugin/hdf5_io.h"
#include "plugin/histogram_matching.h"

namespace cudafilters::plugin {
namespace {

using Factory = itk::CudaFiltersFactory;

template <class Ours>
void AddReplacement() {
  Factory::Override<Ours, typename Ours::StockType>();
}

// ANTs has one type for its pixels and for its arithmetic, which --float chooses.
template <class Real>
void AddAntsClasses() {
  using Image = itk::Image<Real, 3>;
  Factory::AddRegistration<itk::ImageRegistrationMethodv4<Image, Image, itk::Euler3DTransform<Real>>>();
  Factory::AddRegistration<itk::ImageRegistrationMethodv4<Image, Image, itk::AffineTransform<Real, 3>>>();
  Factory::AddRegistration<itk::SyNImageRegistrationMethod<Image, Image, itk::DisplacementFieldTransform<Real, 3>>>();
  AddReplacement<CudaHistogramMatchingImageFilter<Image>>();
  AddReplacement<CudaHDF5TransformIO<Real>>();
}

// Where two sampled points share a voxel of a field, ITK weighs both by the later one's bins and core does not. That
// moves a warp by a tenth of its size, and an unchanged program is to keep its answer.
template <class Image, class Real = double>
class FaithfulMattes : public itk::CudaMattesMutualInformationImageToImageMetricv4<Image, Image, Image, Real> {
 public:
  using Pointer = itk::SmartPointer<FaithfulMattes>;
  itkFactorylessNewMacro(FaithfulMattes);

 protected:
  std::string GetOwnUnsupportedReason() const override {
    using Base = itk::CudaMattesMutualInformationImageToImageMetricv4<Image, Image, Image, Real>;
    return this->m_UseSampledPointSet && this->HasLocalSupport() ? "it samples points for a displacement field"
                                                                 : Base::GetOwnUnsupportedReason();
  }
};

template <template <class, class, class, class> class Ours>
void AddFloatMetric() {
  using Image = itk::Image<float, 3>;
  AddReplacement<Ours<Image, Image, Image, float>>();
}

}  // namespace

void AddAntsTypes() {
  using Image = itk::Image<float, 3>;
  AddAntsClasses<float>();
  AddAntsClasses<double>();
  AddReplacement<FaithfulMattes<Image, float>>();
  AddReplacement<FaithfulMattes<Image>>();
  AddReplacement<FaithfulMattes<itk::Image<double, 3>>>();
  AddReplacement<FaithfulMattes<itk::Image<float, 2>>>();
  AddReplacement<FaithfulMattes<itk::Image<double, 2>>>();
  AddFloatMetric<itk::CudaMeanSquaresImageToImageMetricv4>();
  AddFloatMetric<itk::CudaCorrelationImageToImageMetricv4>();
  AddFloatMetric<itk::CudaANTSNeighborhoodCorrelationImageToImageMetricv4>();
  Factory::Override<itk::CudaResampleImageFilter<Image, Image, float>, itk::ResampleImageFilter<Image, Image, float>>();
}

}  // namespace cudafilters::plugin
