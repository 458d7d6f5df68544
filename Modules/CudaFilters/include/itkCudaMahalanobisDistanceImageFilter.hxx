#ifndef itkCudaMahalanobisDistanceImageFilter_hxx
#define itkCudaMahalanobisDistanceImageFilter_hxx

#include "itkCudaFiltersBridge.h"
#include "itkCudaMahalanobisDistanceImageFilter.h"

namespace itk {

template <typename TInputImage, typename TOutputImage>
CudaMahalanobisDistanceImageFilter<TInputImage, TOutputImage>::CudaMahalanobisDistanceImageFilter() {
  this->AddOptionalInputName("ReferenceImage");
  this->AddOptionalInputName("MaskImage");
}

template <typename TInputImage, typename TOutputImage>
void CudaMahalanobisDistanceImageFilter<TInputImage, TOutputImage>::SetCovariance(const CovarianceType& covariance) {
  if (m_Covariance.GetVnlMatrix() != covariance.GetVnlMatrix()) {
    m_Covariance = covariance;
    this->Modified();
  }
}

template <typename TInputImage, typename TOutputImage>
void CudaMahalanobisDistanceImageFilter<TInputImage, TOutputImage>::VerifyInputInformation() const {
  const MaskImageType* mask = this->GetMaskImage();
  if (this->IsGiven() && (mask != nullptr || this->GetReferenceImage() != nullptr)) {
    itkExceptionMacro("A mean or covariance is set, and so is a reference image or mask; set only one kind.");
  }
  if (this->IsGiven() && (m_Covariance.Rows() != m_Mean.Size() || m_Covariance.Cols() != m_Mean.Size())) {
    itkExceptionMacro("The mean has " << m_Mean.Size() << " values and the covariance is " << m_Covariance.Rows()
                                      << " by " << m_Covariance.Cols() << "; set both, with a row for each channel.");
  }
  if (mask == nullptr) {
    return;
  }
  const TInputImage& source = this->Source();
  const double tolerance = this->GetCoordinateTolerance() * source.GetSpacing()[0];
  if (mask->GetLargestPossibleRegion() != source.GetLargestPossibleRegion() ||
      mask->GetOrigin().EuclideanDistanceTo(source.GetOrigin()) > tolerance ||
      (mask->GetSpacing() - source.GetSpacing()).GetNorm() > tolerance ||
      !mask->GetDirection().GetVnlMatrix().is_equal(source.GetDirection().GetVnlMatrix(),
                                                    this->GetDirectionTolerance())) {
    itkExceptionMacro("The mask is not on the grid of the image that it masks; resample it onto that grid.");
  }
}

template <typename TInputImage, typename TOutputImage>
cudafilters::Distribution CudaMahalanobisDistanceImageFilter<TInputImage, TOutputImage>::FindDistribution(
    const cudafilters::Context& context) const {
  if (this->IsGiven()) {
    const auto& covariance = m_Covariance.GetVnlMatrix();
    return {{m_Mean.begin(), m_Mean.end()}, {covariance.begin(), covariance.end()}};
  }
  std::optional<cudafilters::ImageView> mask;
  if (this->GetMaskImage() != nullptr) {
    mask = CudaFiltersBridge::ViewOf(*this->GetMaskImage());
  }
  return cudafilters::EstimateDistribution(CudaFiltersBridge::ViewOf(this->Source()), mask, context);
}

template <typename TInputImage, typename TOutputImage>
void CudaMahalanobisDistanceImageFilter<TInputImage, TOutputImage>::GenerateData() {
  this->AllocateOutputs();
  this->RunInCore([&](const cudafilters::Context& context) {
    const auto part = [&](double from, double to) {
      cudafilters::Context scaled = context;
      scaled.progress = [&context, from, to](double fraction, const std::string& stage) {
        context.progress(from + fraction * (to - from), stage);
      };
      return scaled;
    };
    const double estimate = this->IsGiven() ? 0 : 0.6;
    m_Distribution = cudafilters::Regularized(this->FindDistribution(part(0, estimate)), m_Regularization);
    cudafilters::MahalanobisDistances(CudaFiltersBridge::ViewOf(*this->GetInput()), m_Distribution,
                                      CudaFiltersBridge::MutableViewOf(*this->GetOutput()), part(estimate, 1));
  });
}

template <typename TInputImage, typename TOutputImage>
void CudaMahalanobisDistanceImageFilter<TInputImage, TOutputImage>::PrintSelf(std::ostream& os, Indent indent) const {
  Superclass::PrintSelf(os, indent);
  this->PrintExecution(os, indent);
  os << indent << "Mean: " << m_Mean << '\n';
  os << indent << "Covariance:\n" << m_Covariance.GetVnlMatrix();
  os << indent << "Regularization: " << m_Regularization << '\n';
  os << indent << "Samples in the last estimate: " << m_Distribution.count << '\n';
}

}  // namespace itk

#endif
