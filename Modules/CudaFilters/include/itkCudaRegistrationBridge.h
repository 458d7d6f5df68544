#ifndef itkCudaRegistrationBridge_h
#define itkCudaRegistrationBridge_h

#include <optional>
#include <vector>

#include "core/itk_v4/samples.h"
#include "itkCudaFiltersBridge.h"
#include "itkSpatialObject.h"

/** The parts of the registration methods and of the scales estimator that are compiled once for 2D and once for 3D. */
namespace itk::CudaFiltersBridge {

/** The points that ImageRegistrationMethodv4 would draw, less those outside `mask`, which may be null. */
template <unsigned int VDimension>
void DrawSamplePoints(const ImageBase<VDimension>& domain, const SpatialObject<VDimension>* mask,
                      const cudafilters::SampleSettings& settings, std::vector<Point<float, VDimension>>& points);

/** The farthest that an update by `step` would move any voxel of the domain. The transform is left as it was. */
template <unsigned int VDimension>
double LargestStepShift(Transform<double, VDimension, VDimension>& transform, const cudafilters::Geometry& domain,
                        const OptimizerParameters<double>& step, const cudafilters::Context& context);

/** The least shift above rounding error that `measure` finds when one of a B-spline's parameters changes by `change`.
 * It measures only the few whose weights on `domain` make them candidates. Nothing, for another kind of transform. */
template <unsigned int VDimension>
std::optional<double> LeastSplineShift(const Transform<double, VDimension, VDimension>& transform,
                                       const cudafilters::Geometry& domain, double change,
                                       const std::function<double(const OptimizerParameters<double>&)>& measure);

/** Calls `job`, and logs it as work on the host's threads. */
void RunOnHost(const Object& owner, const std::string& step, const std::function<void()>& job);

}  // namespace itk::CudaFiltersBridge

#endif
