#ifndef itkCudaJointHistogramImageFilter_hxx
#define itkCudaJointHistogramImageFilter_hxx

#include "itkCudaFiltersBridge.h"
#include "itkCudaJointHistogramImageFilter.h"

namespace itk {

template <typename TInputImage1, typename TInputImage2, typename TOutputImage>
CudaJointHistogramImageFilter<TInputImage1, TInputImage2, TOutputImage>::CudaJointHistogramImageFilter() {
  this->AddRequiredInputName("Input2", 1);
  this->AddOptionalInputName("MaskImage");
}

template <typename TInputImage1, typename TInputImage2, typename TOutputImage>
void CudaJointHistogramImageFilter<TInputImage1, TInputImage2, TOutputImage>::SetRange(unsigned int image, double low,
                                                                                       double high) {
  if (auto& range = m_Ranges.at(image); !range || range->low != low || range->high != high) {
    range = {low, high};
    this->Modified();
  }
}

template <typename TInputImage1, typename TInputImage2, typename TOutputImage>
void CudaJointHistogramImageFilter<TInputImage1, TInputImage2, TOutputImage>::SetAutomaticRange(unsigned int image) {
  if (auto& range = m_Ranges.at(image); range) {
    range.reset();
    this->Modified();
  }
}

template <typename TInputImage1, typename TInputImage2, typename TOutputImage>
void CudaJointHistogramImageFilter<TInputImage1, TInputImage2, TOutputImage>::GenerateOutputInformation() {
  CudaFiltersBridge::Run(*this, this->GetBackend(), [&](const cudafilters::Context& /*context*/) {
    cudafilters::Validate(this->BinningOf(0));
    cudafilters::Validate(this->BinningOf(1));
  });
  // The output is always made whole, and a region requested of an earlier size might lie outside it.
  this->GetOutput()->SetLargestPossibleRegion(ImageRegion<2>(m_NumberOfBins));
  this->GetOutput()->SetRequestedRegionToLargestPossibleRegion();
}

template <typename TInputImage1, typename TInputImage2, typename TOutputImage>
void CudaJointHistogramImageFilter<TInputImage1, TInputImage2, TOutputImage>::GenerateData() {
  this->RunInCore([&](const cudafilters::Context& context) {
    const cudafilters::ImageView first = CudaFiltersBridge::ViewOf(*this->GetInput());
    const auto alongside = [&](const auto& image, const std::string& role) {
      cudafilters::ImageView view = CudaFiltersBridge::ViewOf(image);
      if (view.geometry.start != first.geometry.start) {
        throw cudafilters::InputError(role + " starts at another index than the first image; give them one region.");
      }
      return view;
    };
    std::optional<cudafilters::ImageView> mask;
    if (this->GetMaskImage() != nullptr) {
      mask = alongside(*this->GetMaskImage(), "The mask");
    }
    m_Result = cudafilters::ComputeJointHistogram(first, alongside(*this->GetInput2(), "The second image"),
                                                  {this->BinningOf(0), this->BinningOf(1)}, mask, context);
  });
  this->AllocateOutputs();
  const std::vector<std::uint64_t> counts = std::move(m_Result.counts);
  auto* pixel = this->GetOutput()->GetBufferPointer();
  for (SizeValueType second = 0; second < m_NumberOfBins[1]; ++second) {
    for (SizeValueType first = 0; first < m_NumberOfBins[0]; ++first) {
      *pixel++ = cudafilters::ToPixel<typename TOutputImage::PixelType>(
          static_cast<double>(counts[first * m_NumberOfBins[1] + second]));
    }
  }
}

template <typename TInputImage1, typename TInputImage2, typename TOutputImage>
void CudaJointHistogramImageFilter<TInputImage1, TInputImage2, TOutputImage>::PrintSelf(std::ostream& os,
                                                                                        Indent indent) const {
  Superclass::PrintSelf(os, indent);
  this->PrintExecution(os, indent);
  os << indent << "NumberOfBins: " << m_NumberOfBins << '\n';
  for (unsigned int image = 0; image < 2; ++image) {
    const auto& range = m_Ranges[image];
    os << indent << "Range " << image << ": "
       << (range ? cudafilters::Concat(range->low, " to ", range->high) : "automatic") << '\n';
  }
  os << indent << "MutualInformation: " << this->GetMutualInformation() << '\n';
  os << indent << "NormalizedMutualInformation: " << this->GetNormalizedMutualInformation() << '\n';
}

}  // namespace itk

#endif
