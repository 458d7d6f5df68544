#ifndef itkCudaImageRegistrationFilter_hxx
#define itkCudaImageRegistrationFilter_hxx

#include "core/registration/report.h"
#include "itkCudaFiltersBridge.h"

namespace itk {

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::CudaImageRegistrationFilter() {
  this->SetPrimaryInputName("FixedImage");
  this->AddRequiredInputName("MovingImage", 1);
  this->AddOptionalInputName("FixedMask");
  this->AddOptionalInputName("MovingMask");
  this->AddOptionalInputName("InitialTransform");
  this->SetNumberOfRequiredOutputs(3);
  this->SetNthOutput(1, Self::MakeOutput(1));
  this->SetNthOutput(2, Self::MakeOutput(2));
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
DataObject::Pointer CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::MakeOutput(
    ProcessObject::DataObjectPointerArraySizeType index) {
  if (index == 0) {
    return Superclass::MakeOutput(index);
  }
  // Never empty, because ResampleImageFilter looks at its transform before it updates its inputs.
  auto output = DecoratedTransformType::New();
  output->Set(AffineTransform<double, ImageDimension>::New());
  return output.GetPointer();
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
void CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::GenerateData() {
  m_Result.reset();
  OutputImageType* output = this->GetOutput();
  output->SetBufferedRegion(output->GetLargestPossibleRegion());
  output->Allocate();

  CudaFiltersBridge::Run(*this, m_Backend, [&](const cudafilters::Context& context) {
    cudafilters::ImagePair images{CudaFiltersBridge::ViewOf(*this->GetFixedImage()),
                                  CudaFiltersBridge::ViewOf(*this->GetMovingImage())};
    if (const MaskImageType* mask = this->GetFixedMask()) {
      images.fixedMask = CudaFiltersBridge::ViewOf(*mask);
    }
    if (const MaskImageType* mask = this->GetMovingMask()) {
      images.movingMask = CudaFiltersBridge::ViewOf(*mask);
    }
    cudafilters::RegistrationSettings settings;
    settings.transform = m_TransformModel;
    settings.metric = m_Metric;
    settings.search = m_PoseSearch;
    settings.iterations = m_NumberOfIterations;
    settings.fill = static_cast<double>(m_DefaultPixelValue);
    if (const TransformType* initial = this->GetInitialTransform()) {
      settings.initial = CudaFiltersBridge::ToAffine(*initial, "The initial transform");
    }
    m_Result = cudafilters::Register(images, settings, CudaFiltersBridge::MutableViewOf(*output), context);
  });

  const cudafilters::RegistrationResult& result = this->GetResult();
  this->SetTransformOutput(1, result.transform, result.centre);
  this->SetTransformOutput(2, cudafilters::Inverse(result.transform), result.transform(result.centre));
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
void CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::SetTransformOutput(
    unsigned int index, const cudafilters::Affine& map, const cudafilters::Vec3& centre) {
  static_cast<DecoratedTransformType*>(this->ProcessObject::GetOutput(index))
      ->Set(CudaFiltersBridge::ToTransform<ImageDimension>(map, centre));
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
const cudafilters::RegistrationResult& CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::GetResult()
    const {
  if (!m_Result) {
    itkExceptionMacro("There is no result yet; call Update() first.");
  }
  return *m_Result;
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
std::string CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::GetVerdict() const {
  return cudafilters::Describe(this->GetResult().verdict);
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
std::string CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::GetReport() const {
  return cudafilters::ReportJson(this->GetResult());
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
void CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::PrintSelf(std::ostream& os,
                                                                                     Indent indent) const {
  Superclass::PrintSelf(os, indent);
  os << indent << "TransformModel: " << m_TransformModel << '\n';
  os << indent << "Metric: " << m_Metric << '\n';
  os << indent << "PoseSearch: " << (m_PoseSearch ? "On" : "Off") << '\n';
  os << indent << "NumberOfIterations: " << m_NumberOfIterations << '\n';
  os << indent << "DefaultPixelValue: " << static_cast<double>(m_DefaultPixelValue) << '\n';
  os << indent << "Backend: " << m_Backend << '\n';
  if (m_Result) {
    os << indent << "Ran on: " << m_Result->backend << " (" << m_Result->device << ")\n";
    os << indent << "Verdict: " << this->GetVerdict() << '\n';
  }
}

}  // namespace itk

#endif
