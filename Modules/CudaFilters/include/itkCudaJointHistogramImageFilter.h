#ifndef itkCudaJointHistogramImageFilter_h
#define itkCudaJointHistogramImageFilter_h

#include "core/histogram/histogram.h"
#include "itkCudaExecution.h"
#include "itkImage.h"
#include "itkImageToImageFilter.h"

namespace itk {

/** \class CudaJointHistogramImageFilter
 * \brief Counts the pairs of values of two scalar images on one grid, and measures the information that they share.
 *
 * Output pixel (i, j) counts the voxels in bin i of the first image and bin j of the second. The output has spacing 1
 * and origin 0; GetEdges() gives the values that its bins stand for. Bins are even, and the last is closed. A count
 * too large for the output's pixel type is clamped. The filter reads its inputs whole.
 *
 * Methods that take `image` mean the first by 0 and the second by 1.
 *
 * \ingroup CudaFilters
 */
template <typename TInputImage1, typename TInputImage2 = TInputImage1, typename TOutputImage = Image<std::uint64_t, 2>>
class ITK_TEMPLATE_EXPORT CudaJointHistogramImageFilter : public ImageToImageFilter<TInputImage1, TOutputImage>,
                                                          public CudaExecution {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaJointHistogramImageFilter);

  using Self = CudaJointHistogramImageFilter;
  using Superclass = ImageToImageFilter<TInputImage1, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaJointHistogramImageFilter"; }

  static_assert(TInputImage1::ImageDimension == TInputImage2::ImageDimension && TOutputImage::ImageDimension == 2,
                "The inputs must have the same dimension, and the output must be 2D.");

  using MaskImageType = Image<unsigned char, TInputImage1::ImageDimension>;

  // NOLINTNEXTLINE(bugprone-virtual-near-miss): it is ITK's name for the first of two inputs.
  void SetInput1(const TInputImage1* image) { this->SetInput(image); }
  itkSetInputMacro(Input2, TInputImage2);
  itkGetInputMacro(Input2, TInputImage2);

  /** On the images' grid. Only voxels where it is not zero are counted, or looked at for an automatic range. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

  /** 64 by 64 by default. */
  itkSetMacro(NumberOfBins, Size<2>);
  itkGetConstMacro(NumberOfBins, Size<2>);
  void SetNumberOfBins(SizeValueType bins) { this->SetNumberOfBins(Size<2>{{bins, bins}}); }

  void SetRange(unsigned int image, double low, double high);
  /** The default: from the image's least finite value to its greatest. */
  void SetAutomaticRange(unsigned int image);

  /** The results of the last update. Entropies are in nats, over the pairs that are in a bin. */
  const std::vector<double>& GetEdges(unsigned int image) const { return m_Result.edges.at(image); }
  double GetEntropy(unsigned int image) const { return m_Result.information.entropies.at(image); }
  double GetJointEntropy() const { return m_Result.information.jointEntropy; }
  double GetMutualInformation() const { return m_Result.information.mutual; }
  /** The sum of the two entropies over the joint one, from 1 to 2. */
  double GetNormalizedMutualInformation() const { return m_Result.information.normalizedMutual; }
  std::uint64_t GetNumberOfVoxelsOutOfRange() const { return m_Result.outside; }
  std::uint64_t GetNumberOfNonFiniteVoxels() const { return m_Result.nonFinite; }

 protected:
  CudaJointHistogramImageFilter();
  ~CudaJointHistogramImageFilter() override = default;

  void GenerateOutputInformation() override;
  void GenerateInputRequestedRegion() override { ProcessObject::GenerateInputRequestedRegion(); }
  void EnlargeOutputRequestedRegion(DataObject* output) override {
    output->SetRequestedRegionToLargestPossibleRegion();
  }
  void GenerateData() override;
  void PrintSelf(std::ostream& os, Indent indent) const override;

 private:
  cudafilters::Binning BinningOf(unsigned int image) const {
    return {static_cast<std::int64_t>(m_NumberOfBins[image]), m_Ranges[image]};
  }

  Size<2> m_NumberOfBins{{64, 64}};
  std::array<std::optional<cudafilters::ValueRange>, 2> m_Ranges;
  cudafilters::JointHistogram m_Result;
};

}  // namespace itk

#include "itkCudaJointHistogramImageFilter.hxx"

#endif
