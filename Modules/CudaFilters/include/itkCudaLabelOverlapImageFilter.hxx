#ifndef itkCudaLabelOverlapImageFilter_hxx
#define itkCudaLabelOverlapImageFilter_hxx

#include "itkCudaFiltersBridge.h"
#include "itkCudaLabelOverlapImageFilter.h"

namespace itk {

template <typename TSourceImage, typename TTargetImage, typename TOutputImage>
void CudaLabelOverlapImageFilter<TSourceImage, TTargetImage, TOutputImage>::UpdateOutputInformation() {
  Superclass::UpdateOutputInformation();
  TOutputImage& output = *this->GetOutput();
  output.SetRequestedRegionToLargestPossibleRegion();
  output.PropagateRequestedRegion();
  output.UpdateOutputData();
}

template <typename TSourceImage, typename TTargetImage, typename TOutputImage>
void CudaLabelOverlapImageFilter<TSourceImage, TTargetImage, TOutputImage>::GenerateInputRequestedRegion() {
  this->ProcessObject::GenerateInputRequestedRegion();
}

template <typename TSourceImage, typename TTargetImage, typename TOutputImage>
void CudaLabelOverlapImageFilter<TSourceImage, TTargetImage, TOutputImage>::GenerateData() {
  m_Overlap = {};
  Size<2> size{{1, 1}};
  this->RunInCore([&](const cudafilters::Context& context) {
    const cudafilters::ImageView source = CudaFiltersBridge::ViewOf(*this->GetSourceImage());
    const cudafilters::ImageView target = CudaFiltersBridge::ViewOf(*this->GetTargetImage());
    if (source.geometry.start != target.geometry.start) {
      throw cudafilters::InputError("The target image starts at another index than the source; give them one region.");
    }
    m_Overlap = cudafilters::ComputeLabelOverlap(source, target, context);
    if (m_GenerateMatrix) {
      size = {{m_Overlap.second.size(), m_Overlap.first.size()}};
    }
    if (constexpr SizeValueType kMostCells = 1U << 28U; size[0] > kMostCells / size[1]) {
      throw cudafilters::InputError(cudafilters::Concat("A matrix of ", size[1], " by ", size[0],
                                                        " labels is too large; call GenerateMatrixOff(), and read the "
                                                        "pairs from GetOverlap()."));
    }
  });
  TOutputImage& output = *this->GetOutput();
  m_Size = size;
  output.SetRegions(size);
  output.Allocate();
  output.FillBuffer(0);
  if (m_GenerateMatrix) {
    for (const cudafilters::RegionPair& pair : m_Overlap.pairs) {
      output.GetBufferPointer()[pair.first * size[0] + pair.second] =
          cudafilters::ToPixel<typename TOutputImage::PixelType>(static_cast<double>(pair.voxels));
    }
  }
}

template <typename TSourceImage, typename TTargetImage, typename TOutputImage>
auto CudaLabelOverlapImageFilter<TSourceImage, TTargetImage, TOutputImage>::LabelsOf(
    const std::vector<cudafilters::LabelRegion>& regions) -> std::vector<LabelType> {
  std::vector<LabelType> labels;
  for (const cudafilters::LabelRegion& region : regions) {
    labels.push_back(region.label);
  }
  return labels;
}

template <typename TSourceImage, typename TTargetImage, typename TOutputImage>
void CudaLabelOverlapImageFilter<TSourceImage, TTargetImage, TOutputImage>::PrintSelf(std::ostream& os,
                                                                                      Indent indent) const {
  Superclass::PrintSelf(os, indent);
  this->PrintExecution(os, indent);
  os << indent << "GenerateMatrix: " << (m_GenerateMatrix ? "On" : "Off") << '\n';
  os << indent << "Source labels: " << m_Overlap.first.size() << '\n';
  os << indent << "Target labels: " << m_Overlap.second.size() << '\n';
}

}  // namespace itk

#endif
