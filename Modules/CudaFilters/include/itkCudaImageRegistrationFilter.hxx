#ifndef itkCudaImageRegistrationFilter_hxx
#define itkCudaImageRegistrationFilter_hxx

#include "core/registration/report.h"
#include "itkCudaChainBridge.h"
#include "itkCudaFiltersBridge.h"
#include "itkCudaTransformBridge.h"

namespace itk {

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::CudaImageRegistrationFilter() {
  this->SetPrimaryInputName("FixedImage");
  this->AddRequiredInputName("MovingImage", 1);
  this->AddOptionalInputName("FixedMask");
  this->AddOptionalInputName("MovingMask");
  this->AddOptionalInputName("InitialTransform");
  this->AddOptionalInputName("FixedGuideLabels");
  this->AddOptionalInputName("MovingGuideLabels");
  this->SetNumberOfRequiredOutputs(4);
  for (unsigned int index = 1; index < 4; ++index) {
    this->SetNthOutput(index, Self::MakeOutput(index));
  }
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
DataObject::Pointer CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::MakeOutput(
    ProcessObject::DataObjectPointerArraySizeType index) {
  if (index == 0) {
    return Superclass::MakeOutput(index);
  }
  if (index == 3) {
    return ErrorImageType::New().GetPointer();
  }
  // Never empty, because ResampleImageFilter looks at its transform before it updates its inputs.
  auto output = DecoratedTransformType::New();
  output->Set(AffineTransform<double, ImageDimension>::New());
  return output.GetPointer();
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
void CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::AddChannel(const FixedImageType* fixed,
                                                                                      const MovingImageType* moving,
                                                                                      double weight) {
  if (fixed == nullptr || moving == nullptr) {
    itkExceptionMacro("A channel lacks an image; give a fixed and a moving one.");
  }
  ProcessObject::SetInput(ChannelName("FixedChannel", m_ChannelWeights.size()), const_cast<FixedImageType*>(fixed));
  ProcessObject::SetInput(ChannelName("MovingChannel", m_ChannelWeights.size()), const_cast<MovingImageType*>(moving));
  m_ChannelWeights.push_back(weight);
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
void CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::ClearChannels() {
  for (; !m_ChannelWeights.empty(); m_ChannelWeights.pop_back()) {
    this->RemoveInput(ChannelName("FixedChannel", m_ChannelWeights.size() - 1));
    this->RemoveInput(ChannelName("MovingChannel", m_ChannelWeights.size() - 1));
  }
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
void CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::AddLandmark(const PointType& fixed,
                                                                                       const PointType& moving,
                                                                                       const std::string& name) {
  cudafilters::Landmark landmark{{}, {}, name};
  std::copy_n(fixed.data(), ImageDimension, landmark.fixed.entries.begin());
  std::copy_n(moving.data(), ImageDimension, landmark.moving.entries.begin());
  m_Landmarks.push_back(std::move(landmark));
  this->Modified();
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
void CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::ClearLandmarks() {
  m_Landmarks.clear();
  this->Modified();
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
cudafilters::ImagePair CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::GetImages() const {
  using CudaFiltersBridge::ViewOf;
  cudafilters::ImagePair images{ViewOf(*this->GetFixedImage()), ViewOf(*this->GetMovingImage())};
  if (const MaskImageType* mask = this->GetFixedMask()) {
    images.fixedMask = ViewOf(*mask);
  }
  if (const MaskImageType* mask = this->GetMovingMask()) {
    images.movingMask = ViewOf(*mask);
  }
  for (std::size_t index = 0; index < m_ChannelWeights.size(); ++index) {
    const DataObject* fixed = ProcessObject::GetInput(ChannelName("FixedChannel", index));
    const DataObject* moving = ProcessObject::GetInput(ChannelName("MovingChannel", index));
    images.channels.push_back({ViewOf(*static_cast<const FixedImageType*>(fixed)),
                               ViewOf(*static_cast<const MovingImageType*>(moving)), m_ChannelWeights[index]});
  }
  images.landmarks = m_Landmarks;
  const LabelImageType* fixedGuide = this->GetFixedGuideLabels();
  const LabelImageType* movingGuide = this->GetMovingGuideLabels();
  if (fixedGuide != nullptr && movingGuide != nullptr) {
    images.guideLabels = cudafilters::Channel{ViewOf(*fixedGuide), ViewOf(*movingGuide)};
  } else if (fixedGuide != movingGuide) {
    throw cudafilters::InputError("Only one image has guide labels; set them for both.");
  }
  return images;
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
void CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::GenerateData() {
  m_Result.reset();
  OutputImageType* output = this->GetOutput();
  output->SetBufferedRegion(output->GetLargestPossibleRegion());
  output->Allocate();

  CudaFiltersBridge::Run(*this, m_Backend, [&](const cudafilters::Context& context) {
    cudafilters::RegistrationSettings settings = m_Settings;
    if (const TransformType* initial = this->GetInitialTransform()) {
      cudafilters::StartFrom(CudaFiltersBridge::ToChain(*initial, "The initial transform"), settings);
    }
    m_Result = cudafilters::Register(this->GetImages(), settings, CudaFiltersBridge::MutableViewOf(*output), context);
  });

  const cudafilters::RegistrationResult& result = this->GetResult();
  this->SetTransformOutput(1, result.chain, result.centre);
  this->SetTransformOutput(2, result.inverse, result.transform(result.centre));
  if (result.errorMap) {
    ErrorImageType* errors = this->GetErrorMap();
    errors->SetBufferedRegion(errors->GetLargestPossibleRegion());
    errors->Allocate();
    std::copy_n(static_cast<const float*>(result.errorMap->view.pixels.data), result.errorMap->view.geometry.Voxels(),
                errors->GetBufferPointer());
  }
}

template <typename TFixedImage, typename TMovingImage, typename TOutputImage>
void CudaImageRegistrationFilter<TFixedImage, TMovingImage, TOutputImage>::SetTransformOutput(
    unsigned int index, const cudafilters::TransformChain& chain, const cudafilters::Vec3& centre) {
  static_cast<DecoratedTransformType*>(this->ProcessObject::GetOutput(index))
      ->Set(CudaFiltersBridge::ToTransform<ImageDimension>(chain, centre));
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
  os << indent << "TransformModel: " << m_Settings.transform << '\n';
  os << indent << "LinearStage: " << m_Settings.linear << '\n';
  os << indent << "Metric: " << m_Settings.metric << '\n';
  os << indent << "PoseSearch: " << (m_Settings.search ? "On" : "Off") << '\n';
  os << indent << "NumberOfIterations: " << m_Settings.iterations << '\n';
  os << indent << "Smoothness: " << m_Settings.smoothness << '\n';
  os << indent << "Further channels: " << m_ChannelWeights.size() << '\n';
  os << indent << "Landmarks: " << m_Landmarks.size() << '\n';
  os << indent << "ComputeErrorMap: " << (m_Settings.errorMap ? "On" : "Off") << '\n';
  os << indent << "DefaultPixelValue: " << (m_Settings.fill ? cudafilters::Concat(*m_Settings.fill) : "automatic")
     << '\n';
  os << indent << "Backend: " << m_Backend << '\n';
  if (m_Result) {
    os << indent << "Ran on: " << m_Result->backend << " (" << m_Result->device << ")\n";
    os << indent << "Verdict: " << this->GetVerdict() << '\n';
  }
}

}  // namespace itk

#endif
