#ifndef itkCudaMotionCorrectionImageFilter_hxx
#define itkCudaMotionCorrectionImageFilter_hxx

#include "core/motion/motion_report.h"
#include "itkCudaFiltersBridge.h"

namespace itk {

template <typename TInputImage, typename TOutputImage, typename TReferenceImage>
void CudaMotionCorrectionImageFilter<TInputImage, TOutputImage, TReferenceImage>::GenerateOutputInformation() {
  Superclass::GenerateOutputInformation();
  const ReferenceImageType* reference = this->GetReferenceImage();
  if (reference == nullptr || !m_UseReferenceGrid) {
    return;
  }
  TOutputImage* output = this->GetOutput();
  auto region = output->GetLargestPossibleRegion();
  auto spacing = output->GetSpacing();
  auto origin = output->GetOrigin();
  auto direction = output->GetDirection();
  for (unsigned int axis = 0; axis < SpaceDimension; ++axis) {
    region.SetIndex(axis, reference->GetLargestPossibleRegion().GetIndex(axis));
    region.SetSize(axis, reference->GetLargestPossibleRegion().GetSize(axis));
    spacing[axis] = reference->GetSpacing()[axis];
    origin[axis] = reference->GetOrigin()[axis];
    for (unsigned int column = 0; column < SpaceDimension; ++column) {
      direction(axis, column) = reference->GetDirection()(axis, column);
    }
  }
  output->SetLargestPossibleRegion(region);
  output->SetSpacing(spacing);
  output->SetOrigin(origin);
  output->SetDirection(direction);
}

template <typename TInputImage, typename TOutputImage, typename TReferenceImage>
template <typename TData, typename TImage>
cudafilters::BasicSeriesView<TData>
CudaMotionCorrectionImageFilter<TInputImage, TOutputImage, TReferenceImage>::VolumesOf(const TImage& image,
                                                                                       TData* data) {
  const auto& region = image.GetBufferedRegion();
  cudafilters::Geometry geometry;
  geometry.dimension = SpaceDimension;
  for (unsigned int axis = 0; axis < SpaceDimension; ++axis) {
    if (std::abs(image.GetDirection()(axis, SpaceDimension)) > 1e-6) {
      throw cudafilters::InputError("The last axis of the series points partly along the others; make it time alone.");
    }
    geometry.size[axis] = region.GetSize(axis);
    geometry.start[axis] = region.GetIndex(axis);
    geometry.spacing[axis] = image.GetSpacing()[axis];
    geometry.origin[axis] = image.GetOrigin()[axis];
    for (unsigned int column = 0; column < SpaceDimension; ++column) {
      geometry.direction[axis][column] = image.GetDirection()(axis, column);
    }
  }
  return cudafilters::SeriesOf(CudaFiltersBridge::ViewLike(image, data, geometry), region.GetSize(SpaceDimension));
}

template <typename TInputImage, typename TOutputImage, typename TReferenceImage>
void CudaMotionCorrectionImageFilter<TInputImage, TOutputImage, TReferenceImage>::GenerateData() {
  m_Result.reset();
  this->AllocateOutputs();
  const TInputImage& input = *this->GetInput();
  TOutputImage& output = *this->GetOutput();
  CudaFiltersBridge::Run(*this, m_Backend, [&](const cudafilters::Context& context) {
    cudafilters::StabilizeSettings settings;
    if (m_ReferenceVolume != -1) {
      settings.referenceVolume = m_ReferenceVolume;
    }
    if (const ReferenceImageType* reference = this->GetReferenceImage()) {
      settings.referenceImage = CudaFiltersBridge::ViewOf(*reference);
    }
    settings.interpolation = m_Interpolation;
    settings.fill = m_Fill;
    m_Result = cudafilters::Stabilize(VolumesOf<const void>(input, input.GetBufferPointer()), settings,
                                      VolumesOf<void>(output, output.GetBufferPointer()), context);
  });
}

template <typename TInputImage, typename TOutputImage, typename TReferenceImage>
const cudafilters::StabilizeResult&
CudaMotionCorrectionImageFilter<TInputImage, TOutputImage, TReferenceImage>::GetResult() const {
  if (!m_Result) {
    itkExceptionMacro("There is no result yet; call Update() first.");
  }
  return *m_Result;
}

template <typename TInputImage, typename TOutputImage, typename TReferenceImage>
auto CudaMotionCorrectionImageFilter<TInputImage, TOutputImage, TReferenceImage>::GetTransform(
    SizeValueType volume) const -> typename TransformType::Pointer {
  const cudafilters::StabilizeResult& result = this->GetResult();
  if (volume >= result.volumes.size()) {
    itkExceptionMacro("The series has no volume " << volume << "; choose one below " << result.volumes.size() << '.');
  }
  return CudaFiltersBridge::ToTransform<SpaceDimension>(result.volumes[volume].transform, result.centre);
}

template <typename TInputImage, typename TOutputImage, typename TReferenceImage>
std::string CudaMotionCorrectionImageFilter<TInputImage, TOutputImage, TReferenceImage>::GetVerdict() const {
  return cudafilters::Describe(this->GetResult());
}

template <typename TInputImage, typename TOutputImage, typename TReferenceImage>
std::string CudaMotionCorrectionImageFilter<TInputImage, TOutputImage, TReferenceImage>::GetMotionTable() const {
  return cudafilters::MotionTable(this->GetResult());
}

template <typename TInputImage, typename TOutputImage, typename TReferenceImage>
std::string CudaMotionCorrectionImageFilter<TInputImage, TOutputImage, TReferenceImage>::GetReport() const {
  return cudafilters::ReportJson(this->GetResult());
}

template <typename TInputImage, typename TOutputImage, typename TReferenceImage>
void CudaMotionCorrectionImageFilter<TInputImage, TOutputImage, TReferenceImage>::PrintSelf(std::ostream& os,
                                                                                            Indent indent) const {
  Superclass::PrintSelf(os, indent);
  os << indent << "ReferenceVolume: " << m_ReferenceVolume << '\n';
  os << indent << "UseReferenceGrid: " << (m_UseReferenceGrid ? "On" : "Off") << '\n';
  os << indent << "Interpolation: " << m_Interpolation << '\n';
  os << indent << "DefaultPixelValue: " << (m_Fill ? cudafilters::Concat(+*m_Fill) : "automatic") << '\n';
  os << indent << "Backend: " << m_Backend << '\n';
  if (m_Result) {
    os << indent << "Ran on: " << m_Result->backend << " (" << m_Result->device << ")\n";
    os << indent << "Verdict: " << this->GetVerdict() << '\n';
  }
}

}  // namespace itk

#endif
