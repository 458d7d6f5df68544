#ifndef itkCudaTransformBridge_h
#define itkCudaTransformBridge_h

#include <string>

#include "core/resampling/transform_chain.h"
#include "itkTransform.h"

namespace itk::CudaFiltersBridge {

/** A clause that names the part of `transform` that core lacks, or nothing if ToChain takes it. Core has every linear
 * transform, both kinds of B-spline, DisplacementFieldTransform with its subclasses, and composites of them. */
std::string WhyNoChain(const Transform<double, 2, 2>& transform);
std::string WhyNoChain(const Transform<double, 3, 3>& transform);
std::string WhyNoChain(const Transform<float, 2, 2>& transform);
std::string WhyNoChain(const Transform<float, 3, 3>& transform);

/** The same map as a chain, which shares displacement fields and keeps them alive. Throws `InputError` if core lacks
 * it; `subject` opens that sentence, as in "The transform 'warp.h5'". */
cudafilters::TransformChain ToChain(const Transform<double, 2, 2>& transform, const std::string& subject);
cudafilters::TransformChain ToChain(const Transform<double, 3, 3>& transform, const std::string& subject);
cudafilters::TransformChain ToChain(const Transform<float, 2, 2>& transform, const std::string& subject);
cudafilters::TransformChain ToChain(const Transform<float, 3, 3>& transform, const std::string& subject);

}  // namespace itk::CudaFiltersBridge

#endif
