#ifndef itkCudaImageRegistrationFilter_h
#define itkCudaImageRegistrationFilter_h

#include <utility>

#include "core/registration/registration.h"
#include "itkDataObjectDecorator.h"
#include "itkImage.h"
#include "itkImageToImageFilter.h"
#include "itkTransform.h"

namespace itk {

/** \class CudaImageRegistrationFilter
 * \brief Aligns a moving image to a fixed one, from any starting pose, and says whether to trust the result.
 *
 * The output is the moving image on the fixed image's grid, interpolated linearly and rounded if its pixels are
 * integers. The transform maps fixed points to moving points, as ResampleImageFilter expects. A doubtful alignment
 * is not an exception: check GetDoubtful().
 *
 * Masks may have any grid, and non-zero is inside. NaN and infinite voxels are left out.
 *
 * \ingroup CudaFilters
 */
template <typename TFixedImage, typename TMovingImage = TFixedImage, typename TOutputImage = TMovingImage>
class ITK_TEMPLATE_EXPORT CudaImageRegistrationFilter : public ImageToImageFilter<TFixedImage, TOutputImage> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaImageRegistrationFilter);

  using Self = CudaImageRegistrationFilter;
  using Superclass = ImageToImageFilter<TFixedImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaImageRegistrationFilter"; }

  static constexpr unsigned int ImageDimension = TFixedImage::ImageDimension;
  static_assert(TMovingImage::ImageDimension == ImageDimension && TOutputImage::ImageDimension == ImageDimension,
                "The fixed, moving and output images must have the same dimension.");

  using FixedImageType = TFixedImage;
  using MovingImageType = TMovingImage;
  using OutputImageType = TOutputImage;
  using MaskImageType = Image<unsigned char, ImageDimension>;
  using LabelImageType = Image<unsigned short, ImageDimension>;
  using ErrorImageType = Image<float, ImageDimension>;
  using PointType = Point<double, ImageDimension>;
  using TransformType = Transform<double, ImageDimension, ImageDimension>;
  using DecoratedTransformType = DataObjectDecorator<TransformType>;
  using TransformModelEnum = cudafilters::TransformModel;
  using LinearStageEnum = cudafilters::LinearStage;
  using MetricEnum = cudafilters::Metric;
  using BackendEnum = cudafilters::Backend;

  itkSetInputMacro(FixedImage, FixedImageType);
  itkGetInputMacro(FixedImage, FixedImageType);
  itkSetInputMacro(MovingImage, MovingImageType);
  itkGetInputMacro(MovingImage, MovingImageType);
  itkSetInputMacro(FixedMask, MaskImageType);
  itkGetInputMacro(FixedMask, MaskImageType);
  itkSetInputMacro(MovingMask, MaskImageType);
  itkGetInputMacro(MovingMask, MaskImageType);

  /** A further pair of images that guides a deformation, in the physical spaces of the first pair, which weighs 1. */
  void AddChannel(const FixedImageType* fixed, const MovingImageType* moving, double weight = 1);
  void ClearChannels();

  /** One place of the anatomy in both images. Landmarks steer every stage; GetReport() names one that is passed over.
   */
  void AddLandmark(const PointType& fixed, const PointType& moving, const std::string& name = "");
  void ClearLandmarks();

  /** Two label maps, on any grids. The labels that both have steer every stage. */
  itkSetInputMacro(FixedGuideLabels, LabelImageType);
  itkGetInputMacro(FixedGuideLabels, LabelImageType);
  itkSetInputMacro(MovingGuideLabels, LabelImageType);
  itkGetInputMacro(MovingGuideLabels, LabelImageType);

  /** A transform to start from, in place of the pose in the images' headers. One that is not linear needs a model that
   * deforms, or 0 iterations. */
  itkSetGetDecoratedObjectInputMacro(InitialTransform, TransformType);

  /** Rigid by default. BSpline and Deformable give a CompositeTransform, and an inverse with a displacement field. */
  void SetTransformModel(TransformModelEnum model) { this->Change(m_Settings.transform, model); }
  TransformModelEnum GetTransformModel() const { return m_Settings.transform; }

  /** What to find before a deformation. Affine by default. */
  void SetLinearStage(LinearStageEnum stage) { this->Change(m_Settings.linear, stage); }
  LinearStageEnum GetLinearStage() const { return m_Settings.linear; }

  /** By default each stage has the measure that suits it and the images. */
  void SetMetric(MetricEnum metric) { this->Change(m_Settings.metric, metric); }
  MetricEnum GetMetric() const { return m_Settings.metric; }

  /** Whether a clearly better pose, found anywhere, replaces the start. On by default. */
  void SetPoseSearch(bool search) { this->Change(m_Settings.search, search); }
  bool GetPoseSearch() const { return m_Settings.search; }
  itkBooleanMacro(PoseSearch);

  /** The most iterations on each of the fine levels. With 0 the start is kept as it is, and only judged. */
  void SetNumberOfIterations(int iterations) { this->Change(m_Settings.iterations, iterations); }
  int GetNumberOfIterations() const { return m_Settings.iterations; }

  /** Of a deformation, from 0.5 to 16. Twice as much doubles the size of its finest detail. */
  void SetSmoothness(double smoothness) { this->Change(m_Settings.smoothness, smoothness); }
  double GetSmoothness() const { return m_Settings.smoothness; }

  /** For output voxels that fall outside the moving image. Until it is set they are air for a CT, and otherwise 0. */
  void SetDefaultPixelValue(typename OutputImageType::PixelType value) {
    this->Change(m_Settings.fill, std::optional<double>(value));
  }
  typename OutputImageType::PixelType GetDefaultPixelValue() const {
    return static_cast<typename OutputImageType::PixelType>(m_Settings.fill.value_or(0));
  }

  /** Whether to fill GetErrorMap(), which takes a second, deformable registration. Off by default. */
  void SetComputeErrorMap(bool compute) { this->Change(m_Settings.errorMap, compute); }
  bool GetComputeErrorMap() const { return m_Settings.errorMap; }
  itkBooleanMacro(ComputeErrorMap);
  /** On the fixed grid: how far from where the transform puts a point the true one lies at most, 9 times in 10. */
  ErrorImageType* GetErrorMap() { return static_cast<ErrorImageType*>(this->ProcessObject::GetOutput(3)); }

  itkSetMacro(Backend, BackendEnum);
  itkGetConstMacro(Backend, BackendEnum);

  /** Fixed to moving, and moving to fixed. The decorated forms connect to other filters before an update. */
  const DecoratedTransformType* GetTransformOutput() const { return this->GetDecoratedOutput(1); }
  const DecoratedTransformType* GetInverseTransformOutput() const { return this->GetDecoratedOutput(2); }
  const TransformType* GetTransform() const { return this->GetTransformOutput()->Get(); }
  const TransformType* GetInverseTransform() const { return this->GetInverseTransformOutput()->Get(); }

  /** What the last update found. These throw if there was none, or if it failed. */
  const cudafilters::RegistrationResult& GetResult() const;
  bool GetDoubtful() const { return this->GetResult().verdict.Doubtful(); }
  /** The verdict as one sentence. */
  std::string GetVerdict() const;
  /** The text of the command's report.json. */
  std::string GetReport() const;

 protected:
  CudaImageRegistrationFilter();
  ~CudaImageRegistrationFilter() override = default;

  using Superclass::MakeOutput;
  DataObject::Pointer MakeOutput(ProcessObject::DataObjectPointerArraySizeType index) override;

  /** The inputs need not share a grid. */
  void VerifyInputInformation() const override {}
  /** A registration needs all of every input, and is too dear to repeat for each piece of the output. */
  void GenerateInputRequestedRegion() override { ProcessObject::GenerateInputRequestedRegion(); }
  void GenerateOutputRequestedRegion(DataObject* /*output*/) override {
    this->GetOutput()->SetRequestedRegionToLargestPossibleRegion();
    this->GetErrorMap()->SetRequestedRegionToLargestPossibleRegion();
  }
  void GenerateData() override;
  void PrintSelf(std::ostream& os, Indent indent) const override;

 private:
  const DecoratedTransformType* GetDecoratedOutput(unsigned int index) const {
    return static_cast<const DecoratedTransformType*>(this->ProcessObject::GetOutput(index));
  }
  static std::string ChannelName(const char* side, std::size_t index) { return side + std::to_string(index); }
  cudafilters::ImagePair GetImages() const;
  void SetTransformOutput(unsigned int index, const cudafilters::TransformChain& chain,
                          const cudafilters::Vec3& centre);

  template <typename TValue>
  void Change(TValue& setting, const TValue& value) {
    if (std::exchange(setting, value) != value) {
      this->Modified();
    }
  }

  cudafilters::RegistrationSettings m_Settings;
  std::vector<double> m_ChannelWeights;
  std::vector<cudafilters::Landmark> m_Landmarks;
  BackendEnum m_Backend{BackendEnum::Auto};
  std::optional<cudafilters::RegistrationResult> m_Result;
};

}  // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#include "itkCudaImageRegistrationFilter.hxx"
#endif

#endif
