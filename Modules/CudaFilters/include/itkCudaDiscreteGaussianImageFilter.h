#ifndef itkCudaDiscreteGaussianImageFilter_h
#define itkCudaDiscreteGaussianImageFilter_h

#include "itkCudaConvolutionBridge.h"
#include "itkCudaDropInImageFilter.h"
#include "itkDiscreteGaussianImageFilter.h"

namespace itk {

/** \class CudaDiscreteGaussianImageFilter
 * \brief Replaces DiscreteGaussianImageFilter, with its kernel and its truncation of integers after each pass.
 * \ingroup CudaFilters
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaDiscreteGaussianImageFilter
    : public CudaDropInImageFilter<DiscreteGaussianImageFilter<TInputImage, TOutputImage>> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaDiscreteGaussianImageFilter);

  using Self = CudaDiscreteGaussianImageFilter;
  using Superclass = CudaDropInImageFilter<DiscreteGaussianImageFilter<TInputImage, TOutputImage>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaDiscreteGaussianImageFilter"; }

 protected:
  CudaDiscreteGaussianImageFilter() = default;
  ~CudaDiscreteGaussianImageFilter() override = default;

  std::string GetUnsupportedReason() const override {
    if (!CudaConvolutionBridge::AreScalar<TInputImage, TOutputImage>) {
      return CudaConvolutionBridge::NotScalar;
    }
    const auto first = CudaConvolutionBridge::BoundaryOf(this->GetInputBoundaryCondition());
    const auto later = CudaConvolutionBridge::BoundaryOf(this->GetRealBoundaryCondition());
    if (!first || !later) {
      return CudaConvolutionBridge::UnknownBoundary;
    }
    return first->kind == later->kind && first->outside != later->outside
               ? "its two boundary conditions have different constants"
               : "";
  }

  // The stock class would ask for too little where its own kernel is NaN, or the boundary periodic.
  void GenerateInputRequestedRegion() override {
    if (!this->GetUnsupportedReason().empty()) {
      return Superclass::GenerateInputRequestedRegion();
    }
    const cudafilters::AxisConvolutionSettings settings = this->GetCoreSettings();
    typename TInputImage::SizeType radius;
    for (unsigned int axis = 0; axis < TInputImage::ImageDimension; ++axis) {
      radius[axis] = settings.kernels[axis].size() / 2;
    }
    CudaConvolutionBridge::RequestAround(*this->GetInput(), this->GetOutput()->GetRequestedRegion(), radius,
                                         settings.boundaries);
  }

  void GenerateInCore(const cudafilters::ImageView& input, const cudafilters::MutableImageView& output,
                      const cudafilters::Context& context) override {
    cudafilters::ConvolveAxes(input, output, this->GetCoreSettings(), context);
  }

 private:
  cudafilters::AxisConvolutionSettings GetCoreSettings() const {
    cudafilters::AxisConvolutionSettings settings;
    settings.truncate = true;
    const unsigned int axes = std::min(this->GetFilterDimensionality(), unsigned{TInputImage::ImageDimension});
    for (unsigned int axis = 0; axis < axes; ++axis) {
      const double spacing = this->GetUseImageSpacing() ? this->GetInput()->GetSpacing()[axis] : 1;
      settings.kernels[axis] =
          CudaConvolutionBridge::DiscreteGaussianKernel(this->GetVariance()[axis] / (spacing * spacing),
                                                        this->GetMaximumError()[axis], this->GetMaximumKernelWidth());
      // The last axis is filtered first, and only its pass reads the input.
      const auto boundary = (axis + 1 == axes ? CudaConvolutionBridge::BoundaryOf(this->GetInputBoundaryCondition())
                                              : CudaConvolutionBridge::BoundaryOf(this->GetRealBoundaryCondition()))
                                .value_or(CudaConvolutionBridge::Boundary{});
      settings.boundaries[axis] = boundary.kind;
      if (boundary.kind == cudafilters::ConvolutionBoundary::Zero) {
        settings.outside = boundary.outside;
      }
    }
    return settings;
  }
};

}  // namespace itk

#endif
