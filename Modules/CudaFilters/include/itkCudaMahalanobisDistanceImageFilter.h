#ifndef itkCudaMahalanobisDistanceImageFilter_h
#define itkCudaMahalanobisDistanceImageFilter_h

#include "core/mahalanobis/mahalanobis.h"
#include "itkArray.h"
#include "itkCudaExecution.h"
#include "itkImage.h"
#include "itkImageToImageFilter.h"
#include "itkVariableSizeMatrix.h"

namespace itk {

/** \class CudaMahalanobisDistanceImageFilter
 * \brief Maps each pixel of a multi-channel image to its Mahalanobis distance, not squared, from a distribution.
 *
 * The distribution is the given mean and covariance, if they are set. Otherwise it is estimated from the reference
 * image, or without one from the input, where the mask is not zero. Scalar, RGB, vector and VectorImage pixels all
 * work. A pixel that is not finite is left out of an estimate, and gets NaN. The filter reads its inputs whole.
 *
 * \ingroup CudaFilters
 */
template <typename TInputImage, typename TOutputImage = Image<float, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT CudaMahalanobisDistanceImageFilter : public ImageToImageFilter<TInputImage, TOutputImage>,
                                                               public CudaExecution {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMahalanobisDistanceImageFilter);

  using Self = CudaMahalanobisDistanceImageFilter;
  using Superclass = ImageToImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaMahalanobisDistanceImageFilter"; }

  static_assert(TInputImage::ImageDimension == TOutputImage::ImageDimension &&
                    std::is_arithmetic_v<typename TOutputImage::PixelType>,
                "The output must be a scalar image of the input's dimension.");

  using MaskImageType = Image<unsigned char, TInputImage::ImageDimension>;
  using MeanType = Array<double>;
  using CovarianceType = VariableSizeMatrix<double>;

  /** It has the input's channels, on any grid. */
  itkSetInputMacro(ReferenceImage, TInputImage);
  itkGetInputMacro(ReferenceImage, TInputImage);

  /** On the grid of the reference image, or without one of the input. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

  /** Set both or neither. Empty ones go back to an estimate. */
  itkSetMacro(Mean, MeanType);
  itkGetConstReferenceMacro(Mean, MeanType);
  void SetCovariance(const CovarianceType& covariance);
  itkGetConstReferenceMacro(Covariance, CovarianceType);

  /** The share of the mean variance to add to each variance. At 0, the default, a singular covariance is an error. */
  itkSetMacro(Regularization, double);
  itkGetConstMacro(Regularization, double);

  /** The distribution that the last update used. */
  const cudafilters::Distribution& GetDistribution() const { return m_Distribution; }

 protected:
  CudaMahalanobisDistanceImageFilter();
  ~CudaMahalanobisDistanceImageFilter() override = default;

  void VerifyInputInformation() const override;
  void GenerateInputRequestedRegion() override { ProcessObject::GenerateInputRequestedRegion(); }
  void EnlargeOutputRequestedRegion(DataObject* output) override {
    output->SetRequestedRegionToLargestPossibleRegion();
  }
  void GenerateData() override;
  void PrintSelf(std::ostream& os, Indent indent) const override;

 private:
  bool IsGiven() const { return m_Mean.Size() > 0 || m_Covariance.Rows() > 0; }
  const TInputImage& Source() const {
    return this->GetReferenceImage() != nullptr ? *this->GetReferenceImage() : *this->GetInput();
  }
  cudafilters::Distribution FindDistribution(const cudafilters::Context& context) const;

  MeanType m_Mean;
  CovarianceType m_Covariance;
  double m_Regularization{0};
  cudafilters::Distribution m_Distribution;
};

}  // namespace itk

#include "itkCudaMahalanobisDistanceImageFilter.hxx"

#endif
