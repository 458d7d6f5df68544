#ifndef itkCudaMotionCorrectionImageFilter_h
#define itkCudaMotionCorrectionImageFilter_h

#include "core/motion/stabilize.h"
#include "itkAffineTransform.h"
#include "itkImage.h"
#include "itkImageToImageFilter.h"

namespace itk {

/** \class CudaMotionCorrectionImageFilter
 * \brief Aligns every volume of a series rigidly to a reference, and says which poses to distrust.
 *
 * The last axis is time, so a 4D image is a series of volumes and a 3D one a series of slices. The output is the
 * corrected series, rounded if its pixels are integers. A doubtful pose is not an exception: check GetDoubtful().
 *
 * \ingroup CudaFilters
 */
template <typename TInputImage, typename TOutputImage = TInputImage,
          typename TReferenceImage = Image<typename TInputImage::PixelType, TInputImage::ImageDimension - 1>>
class ITK_TEMPLATE_EXPORT CudaMotionCorrectionImageFilter : public ImageToImageFilter<TInputImage, TOutputImage> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMotionCorrectionImageFilter);

  using Self = CudaMotionCorrectionImageFilter;
  using Superclass = ImageToImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaMotionCorrectionImageFilter"; }

  static constexpr unsigned int SpaceDimension = TInputImage::ImageDimension - 1;
  static_assert(SpaceDimension == 2 || SpaceDimension == 3, "A series must be a 3D or a 4D image.");
  static_assert(TOutputImage::ImageDimension == SpaceDimension + 1 && TReferenceImage::ImageDimension == SpaceDimension,
                "The output must have the series' dimension, and the reference one less.");

  using ReferenceImageType = TReferenceImage;
  using TransformType = AffineTransform<double, SpaceDimension>;
  using InterpolationEnum = cudafilters::Interpolation;
  using BackendEnum = cudafilters::Backend;

  /** Counted from the first volume of the series. The default, -1, takes the middle one. */
  itkSetMacro(ReferenceVolume, IndexValueType);
  itkGetConstMacro(ReferenceVolume, IndexValueType);

  /** An image of any grid and contrast. The reference volume is aligned to it, and takes the others along. */
  itkSetInputMacro(ReferenceImage, ReferenceImageType);
  itkGetInputMacro(ReferenceImage, ReferenceImageType);

  /** Whether the output takes the grid of the reference image, if there is one, or keeps the series'. On by default. */
  itkSetMacro(UseReferenceGrid, bool);
  itkGetConstMacro(UseReferenceGrid, bool);
  itkBooleanMacro(UseReferenceGrid);

  /** A cubic B-spline by default. */
  itkSetMacro(Interpolation, InterpolationEnum);
  itkGetConstMacro(Interpolation, InterpolationEnum);

  /** For output voxels that have left the field of view. Until it is set they are air for a CT, and otherwise 0. */
  void SetDefaultPixelValue(typename TOutputImage::PixelType value) {
    if (std::exchange(m_Fill, value) != value) {
      this->Modified();
    }
  }
  typename TOutputImage::PixelType GetDefaultPixelValue() const { return m_Fill.value_or(0); }

  itkSetMacro(Backend, BackendEnum);
  itkGetConstMacro(Backend, BackendEnum);

  /** What the last update found, with the six parameters and the framewise displacement of each volume. These throw if
   * there was none, or if it failed. */
  const cudafilters::StabilizeResult& GetResult() const;
  /** From points of the reference to one volume, as ResampleImageFilter expects. */
  typename TransformType::Pointer GetTransform(SizeValueType volume) const;
  bool GetDoubtful() const { return this->GetResult().Doubtful(); }
  /** The verdict as one sentence. */
  std::string GetVerdict() const;
  /** The text of the command's motion.tsv. */
  std::string GetMotionTable() const;
  /** The text of the command's report.json. */
  std::string GetReport() const;

 protected:
  CudaMotionCorrectionImageFilter() { this->AddOptionalInputName("ReferenceImage"); }
  ~CudaMotionCorrectionImageFilter() override = default;

  /** The inputs need not share a grid. */
  void VerifyInputInformation() const override {}
  void GenerateOutputInformation() override;
  /** The verdict on one volume rests on all of them. */
  void GenerateInputRequestedRegion() override { ProcessObject::GenerateInputRequestedRegion(); }
  void EnlargeOutputRequestedRegion(DataObject* output) override {
    output->SetRequestedRegionToLargestPossibleRegion();
  }
  void GenerateData() override;
  void PrintSelf(std::ostream& os, Indent indent) const override;

 private:
  template <typename TData, typename TImage>
  static cudafilters::BasicSeriesView<TData> VolumesOf(const TImage& image, TData* data);

  IndexValueType m_ReferenceVolume{-1};
  bool m_UseReferenceGrid{true};
  InterpolationEnum m_Interpolation{cudafilters::StabilizeSettings{}.interpolation};
  std::optional<typename TOutputImage::PixelType> m_Fill;
  BackendEnum m_Backend{BackendEnum::Auto};
  std::optional<cudafilters::StabilizeResult> m_Result;
};

}  // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#include "itkCudaMotionCorrectionImageFilter.hxx"
#endif

#endif
