#ifndef itkCudaMattesMutualInformationImageToImageMetricv4_h
#define itkCudaMattesMutualInformationImageToImageMetricv4_h

#include "itkCudaDropInImageMetric.h"
#include "itkMattesMutualInformationImageToImageMetricv4.h"

namespace itk {

/** \class CudaMattesMutualInformationImageToImageMetricv4
 * \brief Replaces MattesMutualInformationImageToImageMetricv4. It needs no joint PDF derivatives, and
 * makes none.
 * \ingroup CudaFilters
 */
template <typename TFixedImage, typename TMovingImage, typename TVirtualImage = TFixedImage, typename TReal = double>
class ITK_TEMPLATE_EXPORT CudaMattesMutualInformationImageToImageMetricv4
    : public CudaDropInImageMetric<
          MattesMutualInformationImageToImageMetricv4<TFixedImage, TMovingImage, TVirtualImage, TReal>> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMattesMutualInformationImageToImageMetricv4);

  using Self = CudaMattesMutualInformationImageToImageMetricv4;
  using Superclass = CudaDropInImageMetric<
      MattesMutualInformationImageToImageMetricv4<TFixedImage, TMovingImage, TVirtualImage, TReal>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaMattesMutualInformationImageToImageMetricv4"; }

 protected:
  CudaMattesMutualInformationImageToImageMetricv4() = default;
  ~CudaMattesMutualInformationImageToImageMetricv4() override = default;

  cudafilters::ImageMetricSettings GetSettings() const override {
    cudafilters::ImageMetricSettings settings{cudafilters::ImageMetricSettings::Kind::Mattes};
    settings.bins = static_cast<int>(this->m_NumberOfHistogramBins);
    settings.ranges = {{this->m_FixedImageTrueMin, this->m_FixedImageTrueMax},
                       {this->m_MovingImageTrueMin, this->m_MovingImageTrueMax}};
    return settings;
  }

  std::string GetOwnUnsupportedReason() const override {
    if (this->m_NumberOfHistogramBins > cudafilters::kMostMattesBins) {
      return cudafilters::Concat("it has more than ", cudafilters::kMostMattesBins, " bins");
    }
    return this->GetGradientSourceIncludesFixed() ? "the gradient source includes the fixed image" : "";
  }

  void InitializeForCore([[maybe_unused]] const typename Superclass::Parts& parts) override {
    if constexpr (Superclass::HasCoreTypes) {
      // ITK takes the fixed range from all the fixed points, those that miss the virtual domain included.
      typename Superclass::Parts ranged = parts;
      if (parts.samples && !this->m_UseVirtualSampledPointSet) {
        ranged.samples = CudaFiltersBridge::MetricPointsOf(this->m_FixedSampledPointSet.GetPointer());
        ranged.fixedTransform = nullptr;
      }
      cudafilters::MattesRanges ranges;
      this->InitializeInCore(ranged, &ranges);
      this->m_FixedImageTrueMin = ranges.fixed.low;
      this->m_FixedImageTrueMax = ranges.fixed.high;
      this->m_MovingImageTrueMin = ranges.moving.low;
      this->m_MovingImageTrueMax = ranges.moving.high;
      this->m_FixedImageBinSize = ranges.fixed.Width() / static_cast<double>(this->m_NumberOfHistogramBins - 4);
      this->m_MovingImageBinSize = ranges.moving.Width() / static_cast<double>(this->m_NumberOfHistogramBins - 4);
    }
  }

  void Accept(const cudafilters::MetricResult& result) override {
    if (result.validPoints == 0) {
      throw ExceptionObject(__FILE__, __LINE__,
                            "All samples map outside moving image buffer or a mask; start from a transform under which "
                            "the images overlap, such as one that aligns their centres.",
                            this->GetNameOfClass());
    }
    this->m_Value = result.value;

    using Pdf = typename Superclass::JointPDFType;
    this->m_ThreaderJointPDF.resize(1);
    typename Pdf::Pointer& pdf = this->m_ThreaderJointPDF[0];
    if (pdf.IsNull()) {
      pdf = Pdf::New();
    }
    pdf->SetRegions(Pdf::SizeType::Filled(this->m_NumberOfHistogramBins));
    pdf->SetOrigin(std::array<double, 2>{this->m_FixedImageTrueMin, this->m_MovingImageTrueMin}.data());
    pdf->SetSpacing(std::array<double, 2>{this->m_FixedImageBinSize, this->m_MovingImageBinSize}.data());
    pdf->Allocate();
    std::copy(result.jointPdf.begin(), result.jointPdf.end(), pdf->GetBufferPointer());
    pdf->Modified();
  }
};

}  // namespace itk

#endif
