#ifndef itkCudaSyNRegistrationMethod_h
#define itkCudaSyNRegistrationMethod_h

#include "core/itk_v4/syn_steps.h"
#include "itkCudaConvolutionBridge.h"
#include "itkCudaExecution.h"
#include "itkCudaRegistrationMethod.h"
#include "itkSyNImageRegistrationMethod.h"

namespace itk {

/** \class CudaSyNRegistrationMethod
 * \brief Replaces an instantiation of SyNImageRegistrationMethod. It also smooths, scales and inverts the fields in
 * core.
 * \ingroup CudaFilters
 */
template <typename TStockMethod>
class ITK_TEMPLATE_EXPORT CudaSyNRegistrationMethod : public CudaRegistrationMethod<TStockMethod>,
                                                      public CudaExecution {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaSyNRegistrationMethod);

  using Self = CudaSyNRegistrationMethod;
  using Superclass = CudaRegistrationMethod<TStockMethod>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaSyNRegistrationMethod"; }

 protected:
  using Field = typename TStockMethod::DisplacementFieldType;
  using FieldPointer = typename Field::Pointer;

  CudaSyNRegistrationMethod() = default;
  ~CudaSyNRegistrationMethod() override = default;

  FieldPointer ComputeUpdateField(const typename TStockMethod::FixedImagesContainerType fixedImages,
                                  const typename TStockMethod::PointSetsContainerType fixedPointSets,
                                  const typename TStockMethod::TransformBaseType* fixedTransform,
                                  const typename TStockMethod::MovingImagesContainerType movingImages,
                                  const typename TStockMethod::PointSetsContainerType movingPointSets,
                                  const typename TStockMethod::TransformBaseType* movingTransform,
                                  const typename TStockMethod::FixedImageMasksContainerType fixedMasks,
                                  const typename TStockMethod::MovingImageMasksContainerType movingMasks,
                                  double& value) override {
    const FieldPointer gradient =
        this->ComputeMetricGradientField(fixedImages, fixedPointSets, fixedTransform, movingImages, movingPointSets,
                                         movingTransform, fixedMasks, movingMasks, value);
    return this->Smooth(*gradient, this->GetGaussianSmoothingVarianceForTheUpdateField(), this->m_LearningRate);
  }

  FieldPointer GaussianSmoothDisplacementField(const Field* field, const double variance) override {
    return this->Smooth(*field, variance, std::nullopt);
  }

  FieldPointer InvertDisplacementField(const Field* field, const Field* estimate) override {
    const auto start = estimate != nullptr ? std::optional(CudaFiltersBridge::ViewOf(*estimate)) : std::nullopt;
    return this->Generate(estimate != nullptr ? *estimate : *field, "InvertDisplacementField",
                          [&](const cudafilters::MutableImageView& output, const cudafilters::Context& context) {
                            cudafilters::InvertSynField(CudaFiltersBridge::ViewOf(*field), start, output, context);
                          });
  }

  void PrintSelf(std::ostream& os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    this->PrintExecution(os, indent);
  }

 private:
  FieldPointer Smooth(const Field& field, double variance, std::optional<double> longest) {
    cudafilters::SynSmoothing settings;
    settings.zeroFaces = variance > 0;
    settings.longest = longest;
    settings.smoothedShare = variance < 0.5 && variance > 0 ? 1 - variance / 0.5 : 1;
    for (unsigned int axis = 0; axis < Field::ImageDimension && variance > 0; ++axis) {
      settings.kernels[axis] =
          CudaConvolutionBridge::DiscreteGaussianKernel(variance, 0.001, field.GetBufferedRegion().GetSize(axis));
    }
    return this->Generate(field, "GaussianSmoothDisplacementField",
                          [&](const cudafilters::MutableImageView& output, const cudafilters::Context& context) {
                            cudafilters::SmoothSynField(CudaFiltersBridge::ViewOf(field), output, settings, context);
                          });
  }

  template <typename TJob>
  FieldPointer Generate(const Field& like, const char* step, const TJob& job) {
    FieldPointer output = Field::New();
    output->CopyInformation(&like);
    output->SetRegions(like.GetBufferedRegion());
    output->Allocate();
    this->RunInCore(
        [&](cudafilters::Context context) {
          context.progress = nullptr;  // The registration's observers expect no event for these steps.
          job(CudaFiltersBridge::MutableViewOf(*output), context);
        },
        step);
    return output;
  }
};

}  // namespace itk

#endif
