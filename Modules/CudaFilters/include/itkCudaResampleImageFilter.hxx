#ifndef itkCudaResampleImageFilter_hxx
#define itkCudaResampleImageFilter_hxx

#include "itkCudaInterpolatorBridge.h"
#include "itkCudaResampleImageFilter.h"
#include "itkCudaTransformBridge.h"
#include "itkNearestNeighborExtrapolateImageFunction.h"

namespace itk {

template <typename TInputImage, typename TOutputImage, typename TInterpolatorPrecision, typename TTransformPrecision>
std::string CudaResampleImageFilter<TInputImage, TOutputImage, TInterpolatorPrecision,
                                    TTransformPrecision>::GetUnsupportedReason() const {
  if constexpr (!HasPlainImages) {
    return "an image has bool pixels, or is neither an Image nor a VectorImage";
  } else if constexpr (!HasOneDimension) {
    return "the input and the output differ in dimension";
  } else if constexpr (!HasOneCoordinateType) {
    return "its interpolator and its transform differ in their coordinates' type";
  } else {
    const auto* interpolator = this->GetInterpolator();
    const auto* extrapolator = this->GetExtrapolator();
    if (this->GetInput() == nullptr || interpolator == nullptr || this->GetTransform() == nullptr) {
      return "the input, the interpolator or the transform is not set";
    }
    if (this->GetInput()->GetNumberOfComponentsPerPixel() != this->GetOutput()->GetNumberOfComponentsPerPixel()) {
      return "the input and the output differ in their number of components";
    }
    const CudaFiltersBridge::InterpolatorMatch<TInputImage, TInterpolatorPrecision> match(*interpolator);
    const cudafilters::Geometry grid = CudaFiltersBridge::GeometryOf(*this->GetInput());
    if (!match.GetSettings() ||
        (match.GetItkInterpolator() && !match.GetItkInterpolator()->Suits(grid.spacing, grid.dimension))) {
      return cudafilters::Concat("CudaFilters has no ", interpolator->GetNameOfClass(), " of this kind");
    }
    // ITK's Gaussians count the start index twice.
    if (match.GetItkInterpolator() &&
        match.GetItkInterpolator()->kind != cudafilters::ItkInterpolator::Kind::SincOverZeros &&
        this->GetInput()->GetLargestPossibleRegion().GetIndex() != typename TInputImage::IndexType{}) {
      return "the input of a Gaussian interpolator does not start at index 0";
    }
    if (extrapolator != nullptr &&
        typeid(*extrapolator) != typeid(NearestNeighborExtrapolateImageFunction<TInputImage, TInterpolatorPrecision>)) {
      return cudafilters::Concat("CudaFilters has no ", extrapolator->GetNameOfClass(), " of this kind");
    }
    return CudaFiltersBridge::WhyNoChain(*this->GetTransform());
  }
}

template <typename TInputImage, typename TOutputImage, typename TInterpolatorPrecision, typename TTransformPrecision>
cudafilters::ResampleSettings
CudaResampleImageFilter<TInputImage, TOutputImage, TInterpolatorPrecision, TTransformPrecision>::GetSettings() const {
  cudafilters::ResampleSettings settings;
  if constexpr (HasPlainImages && HasOneDimension && HasOneCoordinateType) {
    settings = CudaFiltersBridge::InterpolatorMatch<TInputImage, TInterpolatorPrecision>(*this->GetInterpolator())
                   .GetSettings()
                   .value();
    if (m_UseTexture && settings.interpolation == cudafilters::Interpolation::Linear) {
      settings.interpolation = cudafilters::Interpolation::Texture;
    }
    settings.transform = CudaFiltersBridge::ToChain(*this->GetTransform(), "The transform");
    settings.extrapolate = this->GetExtrapolator() != nullptr;
    settings.castLikeItk = true;
    settings.spreadNaNLikeItk = true;

    using Traits = DefaultConvertPixelTraits<typename TOutputImage::PixelType>;
    const auto& fill = this->GetDefaultPixelValue();
    for (unsigned int component = 0; component < Traits::GetNumberOfComponents(fill); ++component) {
      settings.componentFills.push_back(static_cast<double>(Traits::GetNthComponent(component, fill)));
    }

    const auto& whole = this->GetOutput()->GetLargestPossibleRegion();
    settings.ties = cudafilters::ItkTies{CudaFiltersBridge::PhysicalToIndexOf(*this->GetInput()), whole.GetIndex(0),
                                         static_cast<std::int64_t>(whole.GetSize(0))};
  }
  return settings;
}

// The stock method hands the input to the interpolator, at which a B-spline one updates it and filters it on the CPU.
template <typename TInputImage, typename TOutputImage, typename TInterpolatorPrecision, typename TTransformPrecision>
void CudaResampleImageFilter<TInputImage, TOutputImage, TInterpolatorPrecision,
                             TTransformPrecision>::GenerateInputRequestedRegion() {
  if (!this->GetUnsupportedReason().empty()) {
    return Superclass::GenerateInputRequestedRegion();
  }
  auto* input = const_cast<TInputImage*>(this->GetInput());
  auto region = input->GetLargestPossibleRegion();
  // A transform that another filter makes has yet to be updated.
  if (this->GetTransform()->IsLinear() && this->GetTransformInput()->GetSource() == nullptr) {
    const TOutputImage& output = *this->GetOutput();
    const cudafilters::Geometry required =
        cudafilters::RequiredInput(CudaFiltersBridge::GeometryOf(*input, region),
                                   CudaFiltersBridge::GeometryOf(output, output.GetRequestedRegion()), GetSettings());
    for (unsigned int axis = 0; axis < TInputImage::ImageDimension; ++axis) {
      region.SetIndex(axis, required.start[axis]);
      region.SetSize(axis, required.size[axis]);
    }
  }
  input->SetRequestedRegion(region);
}

template <typename TInputImage, typename TOutputImage, typename TInterpolatorPrecision, typename TTransformPrecision>
void CudaResampleImageFilter<TInputImage, TOutputImage, TInterpolatorPrecision, TTransformPrecision>::GenerateInCore(
    const cudafilters::ImageView& input, const cudafilters::MutableImageView& output,
    const cudafilters::Context& context) {
  if constexpr (HasPlainImages && HasOneDimension) {
    const CudaFiltersBridge::InterpolatorMatch<TInputImage, TInterpolatorPrecision> match(*this->GetInterpolator());
    if (match.GetItkInterpolator()) {
      return cudafilters::Resample(input, output, this->GetSettings(), *match.GetItkInterpolator(), context);
    }
  }
  cudafilters::Resample(input, output, this->GetSettings(), context);
}

template <typename TInputImage, typename TOutputImage, typename TInterpolatorPrecision, typename TTransformPrecision>
void CudaResampleImageFilter<TInputImage, TOutputImage, TInterpolatorPrecision, TTransformPrecision>::PrintSelf(
    std::ostream& os, Indent indent) const {
  Superclass::PrintSelf(os, indent);
  os << indent << "UseTexture: " << (m_UseTexture ? "On" : "Off") << '\n';
}

}  // namespace itk

#endif
