#include "itkCudaRegistrationBridge.h"

#include "core/base/launch.h"
#include "core/base/stopwatch.h"
#include "core/itk_v4/shifts.h"
#include "core/memory/launchers.h"
#include "itkCudaExecutionLog.h"
#include "itkCudaLeadingTransform.h"
#include "itkCudaTransformBridge.h"
#include "itkMultiThreaderBase.h"

namespace itk::CudaFiltersBridge {

template <unsigned int VDimension>
void DrawSamplePoints(const ImageBase<VDimension>& domain, const SpatialObject<VDimension>* mask,
                      const cudafilters::SampleSettings& settings, std::vector<Point<float, VDimension>>& points) {
  static_assert(sizeof(points[0]) == VDimension * sizeof(float));
  const cudafilters::Geometry grid = GeometryOf(domain, domain.GetRequestedRegion());
  const std::int64_t count = cudafilters::SampleCount(grid, settings);
  cudafilters::Context context;
  context.threads = Threads(MultiThreaderBase::GetGlobalDefaultNumberOfThreads());
  points.reserve(count);
  cudafilters::AdviseHugePages(points.data(), count * sizeof(points[0]));
  points.resize(count);
  cudafilters::DrawSamples(grid, settings, reinterpret_cast<float*>(points.data()), context);
  if (mask != nullptr) {
    cudafilters::ForEach(cudafilters::Host{context.threads}, count, [&](std::int64_t i) {
      points[i][0] = mask->IsInsideInWorldSpace(points[i]) ? points[i][0] : cudafilters::kNaN;
    });
    points.erase(std::remove_if(points.begin(), points.end(), [](const auto& point) { return std::isnan(point[0]); }),
                 points.end());
  }
}

template <unsigned int VDimension>
double LargestStepShift(Transform<double, VDimension, VDimension>& transform, const cudafilters::Geometry& domain,
                        const OptimizerParameters<double>& step, const cudafilters::Context& context) {
  const OptimizerParameters<double> original = transform.GetParameters();  // NOLINT: a copy, to restore them from.
  const auto update = [&] {
    transform.UpdateTransformParameters(step);
    return ToChain(transform, "The transform");
  };
  try {
    const double shift = cudafilters::LargestShift(domain, ToChain(transform, "The transform"), update, context);
    transform.SetParametersByValue(original);
    return shift;
  } catch (...) {
    transform.SetParametersByValue(original);
    throw;
  }
}

template <unsigned int VDimension>
std::optional<double> LeastSplineShift(const Transform<double, VDimension, VDimension>& transform,
                                       const cudafilters::Geometry& domain, double change,
                                       const std::function<double(const OptimizerParameters<double>&)>& measure) {
  const cudafilters::TransformChain chain = ToChain(transform, "The transform");
  const std::optional<cudafilters::Mat3> after = MatrixAfterLeadingStep(transform, chain);
  if (!after || chain.steps()[0].kind == cudafilters::TransformStep::Kind::Displacement) {
    return std::nullopt;
  }
  constexpr double Epsilon = std::numeric_limits<double>::epsilon();
  const std::vector<double> weights = cudafilters::LargestSplineWeights(domain, chain.steps()[0]);
  std::vector<std::pair<double, std::size_t>> candidates;
  for (std::size_t parameter = 0; parameter < VDimension * weights.size(); ++parameter) {
    const double shift = std::abs(change) * weights[parameter % weights.size()] *
                         Norm(Column(*after, static_cast<int>(parameter / weights.size())));
    if (shift > 1e-6 * Epsilon) {
      candidates.emplace_back(shift, parameter);
    }
  }
  std::sort(candidates.begin(), candidates.end());

  // ITK subtracts mapped points, and the least shift is often no larger than their rounding error.
  const double noise =
      16 * Epsilon * (Norm(domain.Centre()) + Norm(domain.spacing) * Norm(cudafilters::ToVec3(domain.size)));
  std::optional<double> least;
  OptimizerParameters<double> delta(transform.GetNumberOfParameters());
  delta.Fill(0);
  for (const auto& [expected, parameter] : candidates) {
    if (least && (expected > *least + noise || *least > 1e9 * noise)) {
      break;
    }
    delta[parameter] = change;
    if (const double shift = measure(delta); shift > Epsilon) {
      least = std::min(least.value_or(shift), shift);
    }
    delta[parameter] = 0;
  }
  return least;
}

void RunOnHost(const Object& owner, const std::string& step, const std::function<void()>& job) {
  cudafilters::Stopwatch stopwatch;
  WithItkErrors(owner, job);
  CudaExecutionLog::Add({owner.GetNameOfClass(), step, cudafilters::Backend::Host, {}, 1, stopwatch.Lap()});
}

#define CUDAFILTERS_INSTANTIATE(D)                                                                                 \
  template void DrawSamplePoints(const ImageBase<D>&, const SpatialObject<D>*, const cudafilters::SampleSettings&, \
                                 std::vector<Point<float, (D)>>&);                                                 \
  template double LargestStepShift(Transform<double, D, D>&, const cudafilters::Geometry&,                         \
                                   const OptimizerParameters<double>&, const cudafilters::Context&);               \
  template std::optional<double> LeastSplineShift(const Transform<double, D, D>&, const cudafilters::Geometry&,    \
                                                  double,                                                          \
                                                  const std::function<double(const OptimizerParameters<double>&)>&)
CUDAFILTERS_INSTANTIATE(2);
CUDAFILTERS_INSTANTIATE(3);

}  // namespace itk::CudaFiltersBridge
