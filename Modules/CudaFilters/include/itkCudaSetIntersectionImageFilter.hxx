#ifndef itkCudaSetIntersectionImageFilter_hxx
#define itkCudaSetIntersectionImageFilter_hxx

#include "itkCudaFiltersBridge.h"
#include "itkCudaSetIntersectionImageFilter.h"

namespace itk {

template <typename TInputImage, typename TOutputImage>
void CudaSetIntersectionImageFilter<TInputImage, TOutputImage>::GenerateOutputInformation() {
  const ImageRegion<2> whole(Size<2>{{this->ColumnSets().GetLargestPossibleRegion().GetSize(SetAxis),
                                      this->GetInput()->GetLargestPossibleRegion().GetSize(SetAxis)}});
  // A region requested of an earlier size might lie outside the new one, or cover only part of it.
  if (TOutputImage& output = *this->GetOutput(); output.GetLargestPossibleRegion() != whole) {
    output.SetLargestPossibleRegion(whole);
    output.SetRequestedRegion(whole);
  }
}

template <typename TInputImage, typename TOutputImage>
void CudaSetIntersectionImageFilter<TInputImage, TOutputImage>::GenerateInputRequestedRegion() {
  this->ProcessObject::GenerateInputRequestedRegion();
}

template <typename TInputImage, typename TOutputImage>
void CudaSetIntersectionImageFilter<TInputImage, TOutputImage>::GenerateData() {
  this->AllocateOutputs();
  const cudafilters::MutableImageView matrix = CudaFiltersBridge::MutableViewOf(*this->GetOutput());
  const cudafilters::Geometry& region = matrix.geometry;
  const auto setsAlong = [&](int axis, const TInputImage& image) {
    const cudafilters::ImageView view = CudaFiltersBridge::ViewOf(image);
    cudafilters::Index3 first{};
    cudafilters::Index3 size = view.geometry.size;
    first[SetAxis] = region.start[axis];
    size[SetAxis] = region.size[axis];
    return cudafilters::SetRows{cudafilters::Crop(view, first, size)};
  };
  std::optional<cudafilters::SetsView> columns;
  if (&this->ColumnSets() != this->GetInput() || region.start[0] != region.start[1] ||
      region.size[0] != region.size[1]) {
    columns = setsAlong(0, this->ColumnSets());
  }
  this->RunInCore([&](const cudafilters::Context& context) {
    m_MethodUsed = cudafilters::ComputeIntersections(setsAlong(1, *this->GetInput()), columns, matrix,
                                                     {m_Measure, m_Method}, context)
                       .method;
  });
}

template <typename TInputImage, typename TOutputImage>
void CudaSetIntersectionImageFilter<TInputImage, TOutputImage>::PrintSelf(std::ostream& os, Indent indent) const {
  Superclass::PrintSelf(os, indent);
  this->PrintExecution(os, indent);
  os << indent << "Measure: " << m_Measure << '\n';
  os << indent << "Method: " << m_Method << '\n';
  os << indent << "MethodUsed: " << m_MethodUsed << '\n';
}

}  // namespace itk

#endif
