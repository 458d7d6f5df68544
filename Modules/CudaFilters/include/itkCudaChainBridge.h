#ifndef itkCudaChainBridge_h
#define itkCudaChainBridge_h

#include "core/resampling/transform_chain.h"
#include "itkTransform.h"

namespace itk::CudaFiltersBridge {

/** The same map as an ITK transform, for 2 or 3 dimensions: an AffineTransform if the chain is linear, and otherwise a
 * CompositeTransform of affine, cubic B-spline and displacement field transforms. It copies the fields, which have to
 * be in host memory. Affine parameters are stated about `centre`. */
template <unsigned int VDimension>
typename Transform<double, VDimension, VDimension>::Pointer ToTransform(const cudafilters::TransformChain& chain,
                                                                        const cudafilters::Vec3& centre);

}  // namespace itk::CudaFiltersBridge

#endif
