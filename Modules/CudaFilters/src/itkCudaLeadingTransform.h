#ifndef itkCudaLeadingTransform_h
#define itkCudaLeadingTransform_h

#include <optional>

#include "core/resampling/transform_chain.h"
#include "itkCompositeTransform.h"

namespace itk::CudaFiltersBridge {

/** If the transform that acts first holds all the parameters and those after it are linear, the product of their
 * matrices. `chain` is that of `transform`. */
template <typename TReal, unsigned int VDimension>
std::optional<cudafilters::Mat3> MatrixAfterLeadingStep(const Transform<TReal, VDimension, VDimension>& transform,
                                                        const cudafilters::TransformChain& chain) {
  const Transform<TReal, VDimension, VDimension>* leading = &transform;
  while (const auto* composite = dynamic_cast<const CompositeTransform<TReal, VDimension>*>(leading)) {
    if (composite->GetNumberOfTransforms() == 0 ||
        !composite->GetNthTransformToOptimize(composite->GetNumberOfTransforms() - 1)) {
      return std::nullopt;
    }
    leading = composite->GetBackTransform();
  }
  if (leading->IsLinear() || leading->GetNumberOfParameters() != transform.GetNumberOfParameters()) {
    return std::nullopt;
  }
  cudafilters::Mat3 product;
  for (auto step = chain.steps().begin() + 1; step != chain.steps().end(); ++step) {
    if (step->kind != cudafilters::TransformStep::Kind::Linear) {
      return std::nullopt;
    }
    product = step->affine.linear * product;
  }
  return product;
}

}  // namespace itk::CudaFiltersBridge

#endif
