#ifndef itkCudaConvolutionImageFilterBase_h
#define itkCudaConvolutionImageFilterBase_h

#include "itkCudaConvolutionBridge.h"
#include "itkCudaDropInImageFilter.h"

namespace itk {

/** \class CudaConvolutionImageFilterBase
 * \brief What CudaConvolutionImageFilter and CudaFFTConvolutionImageFilter share.
 * \ingroup CudaFilters
 */
template <typename TStockFilter>
class ITK_TEMPLATE_EXPORT CudaConvolutionImageFilterBase : public CudaDropInImageFilter<TStockFilter> {
  static constexpr bool IsScalar =
      CudaConvolutionBridge::AreScalar<typename TStockFilter::InputImageType, typename TStockFilter::KernelImageType,
                                       typename TStockFilter::OutputImageType>;

 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaConvolutionImageFilterBase);

  using MethodEnum = cudafilters::ConvolutionMethod;

  itkSetMacro(Method, MethodEnum);
  itkGetConstMacro(Method, MethodEnum);
  /** The method of the last update in core; Auto before one. */
  itkGetConstMacro(MethodUsed, MethodEnum);

  /** Mirrors the image at its edges, the edge voxel repeated, in place of the boundary condition. ITK has no class for
   * this condition. */
  void SetMirrorBoundary(bool mirror) {
    if (mirror && !IsScalar) {
      itkExceptionMacro(<< "The mirror boundary needs pixels that are plain numbers; filter each component by itself.");
    }
    if (std::exchange(m_MirrorBoundary, mirror) != mirror) {
      this->Modified();
    }
  }
  itkGetConstMacro(MirrorBoundary, bool);
  itkBooleanMacro(MirrorBoundary);

 protected:
  explicit CudaConvolutionImageFilterBase(MethodEnum method) : m_Method(method) {}
  ~CudaConvolutionImageFilterBase() override = default;

  std::string GetUnsupportedReason() const override {
    if (!IsScalar) {
      return CudaConvolutionBridge::NotScalar;
    }
    return this->GetCoreBoundary() ? "" : CudaConvolutionBridge::UnknownBoundary;
  }

  void GenerateInputRequestedRegion() override {
    TStockFilter::GenerateInputRequestedRegion();
    if (const auto boundary = this->GetCoreBoundary()) {
      auto radius = this->GetKernelImage()->GetLargestPossibleRegion().GetSize();
      for (auto& length : radius) {
        length /= 2;
      }
      CudaConvolutionBridge::RequestAround(*this->GetInput(), this->GetOutput()->GetRequestedRegion(), radius,
                                           {boundary->kind, boundary->kind, boundary->kind});
    }
  }

  void GenerateInCore(const cudafilters::ImageView& input, const cudafilters::MutableImageView& output,
                      const cudafilters::Context& context) override {
    const auto boundary = this->GetCoreBoundary().value_or(CudaConvolutionBridge::Boundary{});
    const cudafilters::ConvolutionSettings settings{m_Method, boundary.kind, boundary.outside, this->GetNormalize(),
                                                    true};
    const cudafilters::ImageView kernel = CudaFiltersBridge::ViewOf(*this->GetKernelImage());
    m_MethodUsed = cudafilters::Convolve(input, kernel, output, settings, context).method;
  }

  void PrintSelf(std::ostream& os, Indent indent) const override {
    CudaDropInImageFilter<TStockFilter>::PrintSelf(os, indent);
    os << indent << "Method: " << m_Method << '\n';
    os << indent << "MethodUsed: " << m_MethodUsed << '\n';
    os << indent << "MirrorBoundary: " << (m_MirrorBoundary ? "On" : "Off") << '\n';
  }

 private:
  std::optional<CudaConvolutionBridge::Boundary> GetCoreBoundary() const {
    return m_MirrorBoundary ? CudaConvolutionBridge::Boundary{cudafilters::ConvolutionBoundary::Mirror}
                            : CudaConvolutionBridge::BoundaryOf(this->GetBoundaryCondition());
  }

  MethodEnum m_Method;
  MethodEnum m_MethodUsed{MethodEnum::Auto};
  bool m_MirrorBoundary{false};
};

}  // namespace itk

#endif
