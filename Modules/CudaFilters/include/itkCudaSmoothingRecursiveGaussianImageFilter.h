#ifndef itkCudaSmoothingRecursiveGaussianImageFilter_h
#define itkCudaSmoothingRecursiveGaussianImageFilter_h

#include "itkCudaConvolutionBridge.h"
#include "itkCudaDropInImageFilter.h"
#include "itkSmoothingRecursiveGaussianImageFilter.h"

namespace itk {

/** \class CudaSmoothingRecursiveGaussianImageFilter
 * \brief Replaces SmoothingRecursiveGaussianImageFilter. It also takes axes under 4 voxels, and never runs in place.
 * \ingroup CudaFilters
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaSmoothingRecursiveGaussianImageFilter
    : public CudaDropInImageFilter<SmoothingRecursiveGaussianImageFilter<TInputImage, TOutputImage>> {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaSmoothingRecursiveGaussianImageFilter);

  using Self = CudaSmoothingRecursiveGaussianImageFilter;
  using Superclass = CudaDropInImageFilter<SmoothingRecursiveGaussianImageFilter<TInputImage, TOutputImage>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaSmoothingRecursiveGaussianImageFilter"; }

 protected:
  CudaSmoothingRecursiveGaussianImageFilter() = default;
  ~CudaSmoothingRecursiveGaussianImageFilter() override = default;

  std::string GetUnsupportedReason() const override {
    return CudaConvolutionBridge::AreScalar<TInputImage, TOutputImage> ? "" : CudaConvolutionBridge::NotScalar;
  }

  // NormalizeAcrossScale scales derivatives only, so there is nothing to pass on for it.
  void GenerateInCore(const cudafilters::ImageView& input, const cudafilters::MutableImageView& output,
                      const cudafilters::Context& context) override {
    cudafilters::RecursiveGaussianSettings settings;
    settings.truncate = true;
    for (unsigned int axis = 0; axis < TInputImage::ImageDimension; ++axis) {
      settings.sigma[axis] = this->GetSigmaArray()[axis];
    }
    cudafilters::RecursiveGaussian(input, output, settings, context);
  }
};

}  // namespace itk

#endif
