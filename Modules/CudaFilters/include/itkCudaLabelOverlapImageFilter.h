#ifndef itkCudaLabelOverlapImageFilter_h
#define itkCudaLabelOverlapImageFilter_h

#include "core/sets/label_overlap.h"
#include "itkCudaExecution.h"
#include "itkImage.h"
#include "itkImageToImageFilter.h"

namespace itk {

/** \class CudaLabelOverlapImageFilter
 * \brief Counts the voxels that every label of one map shares with every label of another on the same grid.
 *
 * Output pixel (x, y) is for label y of GetSourceLabels() and label x of GetTargetLabels(), which list the labels that
 * occur, 0 included. So the output's size depends on the pixels, and UpdateOutputInformation() runs the whole filter.
 * The output has spacing 1 and origin 0. A count too large for its pixel type is clamped.
 *
 * The measures have the names and definitions of LabelOverlapMeasuresImageFilter's. Each is for one label, or without
 * one is pooled over all labels but 0. A ratio whose denominator is 0 is 0.
 *
 * \ingroup CudaFilters
 */
template <typename TSourceImage, typename TTargetImage = TSourceImage, typename TOutputImage = Image<std::uint64_t, 2>>
class ITK_TEMPLATE_EXPORT CudaLabelOverlapImageFilter : public ImageToImageFilter<TSourceImage, TOutputImage>,
                                                        public CudaExecution {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaLabelOverlapImageFilter);

  using Self = CudaLabelOverlapImageFilter;
  using Superclass = ImageToImageFilter<TSourceImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaLabelOverlapImageFilter"; }

  static_assert(TSourceImage::ImageDimension == TTargetImage::ImageDimension && TOutputImage::ImageDimension == 2,
                "The inputs must have the same dimension, and the output must be 2D.");

  using LabelType = std::int64_t;
  using OptionalLabel = std::optional<LabelType>;

  void SetSourceImage(const TSourceImage* image) { this->SetInput(image); }
  const TSourceImage* GetSourceImage() const { return this->GetInput(); }
  itkSetInputMacro(TargetImage, TTargetImage);
  itkGetInputMacro(TargetImage, TTargetImage);

  /** On by default, which allows 2^28 pairs of labels. Off, the output is one zero, and the getters still work. */
  itkSetMacro(GenerateMatrix, bool);
  itkGetConstMacro(GenerateMatrix, bool);
  itkBooleanMacro(GenerateMatrix);

  /** The results of the last update. */
  const cudafilters::LabelOverlap& GetOverlap() const { return m_Overlap; }
  std::vector<LabelType> GetSourceLabels() const { return LabelsOf(m_Overlap.first); }
  std::vector<LabelType> GetTargetLabels() const { return LabelsOf(m_Overlap.second); }

  double GetDiceCoefficient(OptionalLabel label = {}) const { return this->Measure(label).dice; }
  double GetMeanOverlap(OptionalLabel label = {}) const { return this->Measure(label).dice; }
  double GetJaccardCoefficient(OptionalLabel label = {}) const { return this->Measure(label).jaccard; }
  double GetUnionOverlap(OptionalLabel label = {}) const { return this->Measure(label).jaccard; }
  double GetTotalOverlap() const { return this->Measure({}).targetOverlap; }
  double GetTargetOverlap(LabelType label) const { return this->Measure(label).targetOverlap; }
  double GetVolumeSimilarity(OptionalLabel label = {}) const { return this->Measure(label).volumeSimilarity; }
  double GetFalseNegativeError(OptionalLabel label = {}) const { return this->Measure(label).falseNegativeError; }
  double GetFalsePositiveError(OptionalLabel label = {}) const { return this->Measure(label).falsePositiveError; }
  double GetFalseDiscoveryRate(OptionalLabel label = {}) const { return this->Measure(label).falseDiscoveryRate; }

  void UpdateOutputInformation() override;

 protected:
  CudaLabelOverlapImageFilter() { this->AddRequiredInputName("TargetImage", 1); }
  ~CudaLabelOverlapImageFilter() override = default;

  /** Only GenerateData() knows the labels, and ITK may call this again without it. */
  void GenerateOutputInformation() override { this->GetOutput()->SetLargestPossibleRegion(m_Size); }
  void GenerateInputRequestedRegion() override;
  void EnlargeOutputRequestedRegion(DataObject* output) override {
    output->SetRequestedRegionToLargestPossibleRegion();
  }
  void GenerateData() override;
  void PrintSelf(std::ostream& os, Indent indent) const override;

 private:
  static std::vector<LabelType> LabelsOf(const std::vector<cudafilters::LabelRegion>& regions);
  cudafilters::OverlapMeasures Measure(OptionalLabel label) const { return MeasureOverlap(m_Overlap, label); }

  bool m_GenerateMatrix{true};
  cudafilters::LabelOverlap m_Overlap;
  Size<2> m_Size{{1, 1}};
};

}  // namespace itk

#include "itkCudaLabelOverlapImageFilter.hxx"

#endif
