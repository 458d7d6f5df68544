#include "itkCudaImageMetricBridge.h"

#include "core/base/host/parallel_for.h"
#include "core/base/stopwatch.h"
#include "core/image/backend_choice.h"
#include "itkCudaExecutionLog.h"
#include "itkCudaLeadingTransform.h"
#include "itkCudaTransformBridge.h"
#include "itkImageMaskSpatialObject.h"

namespace itk {
namespace CudaFiltersBridge {
namespace {

using cudafilters::Concat;
using cudafilters::MetricDerivative;
using cudafilters::Vec3;

template <unsigned int VDimension>
std::string WhyNoMask(const SpatialObject<VDimension>* mask, const char* role) {
  if (mask != nullptr && typeid(*mask) != typeid(ImageMaskSpatialObject<VDimension>)) {
    return Concat("the ", role, " mask is of class ", mask->GetNameOfClass(),
                  ", and CudaFilters takes only an ImageMaskSpatialObject of unsigned char");
  }
  return {};
}

template <unsigned int VDimension>
std::optional<cudafilters::MetricMask> MaskOf(const SpatialObject<VDimension>* object, const std::string& subject) {
  if (object == nullptr) {
    return std::nullopt;
  }
  const auto& source = static_cast<const ImageMaskSpatialObject<VDimension>&>(*object);
  if (source.GetImage() == nullptr) {
    throw cudafilters::InputError(subject + " has no image; call its SetImage first.");
  }
  cudafilters::MetricMask mask{MetricImageOf(*source.GetImage()),
                               ToAffine(*source.GetObjectToWorldTransformInverse(), subject)};
#if ITK_VERSION_MAJOR * 100 + ITK_VERSION_MINOR >= 504
  if (source.GetUseMaskValue()) {
    mask.value = source.GetMaskValue();
  }
#endif
  return mask;
}

template <typename TReal, unsigned int VDimension>
cudafilters::MetricInputs InputsOf(const MetricParts<TReal, VDimension>& parts) {
  return {parts.fixed,
          parts.moving,
          MaskOf(parts.fixedMask, "The fixed mask"),
          MaskOf(parts.movingMask, "The moving mask"),
          GeometryOf(*parts.domain),
          PhysicalToIndexOf(*parts.domain),
          parts.samples,
          parts.fixedTransform != nullptr ? ToChain(*parts.fixedTransform, "The fixed transform")
                                          : cudafilters::TransformChain{}};
}

// Multiplies forces by the moving transform's own Jacobian.
template <typename TReal, unsigned int VDimension>
class Jacobian {
 public:
  using TransformType = Transform<TReal, VDimension, VDimension>;

  Jacobian(const TransformType& transform, std::size_t columns)
      : m_Transform(transform), m_Matrix(VDimension, columns) {}

  void AddProduct(const double* force, const double* point, double* sums) {
    m_Transform.ComputeJacobianWithRespectToParametersCachedTemporaries(Point<TReal, VDimension>(point), m_Matrix,
                                                                        m_Scratch);
    for (unsigned int axis = 0; axis < VDimension; ++axis) {
      for (unsigned int column = 0; column < m_Matrix.cols(); ++column) {
        sums[column] += force[axis] * m_Matrix(axis, column);
      }
    }
  }

 private:
  const TransformType& m_Transform;
  typename TransformType::JacobianType m_Matrix;
  typename TransformType::JacobianType m_Scratch;
};

// A linear transform's Jacobian is affine in the point, so a few forces with the same moments stand for them all.
template <typename TReal, unsigned int VDimension>
void DerivativeFromMoments(const Transform<TReal, VDimension, VDimension>& transform,
                           const cudafilters::Geometry& domain, const cudafilters::MetricResult& result,
                           double* derivative) {
  std::fill_n(derivative, transform.GetNumberOfParameters(), 0.0);
  Jacobian<TReal, VDimension> jacobian(transform, transform.GetNumberOfParameters());
  const Vec3 centre = domain.Centre();
  const double arm = domain.spacing[0] * static_cast<double>(domain.size[0]);
  Vec3 rest = result.force;
  for (unsigned int axis = 0; axis < VDimension; ++axis) {
    Vec3 point = centre;
    point[axis] += arm;
    const Vec3 force = (1 / arm) * Column(result.moment, axis);
    jacobian.AddProduct(force.entries.data(), point.entries.data(), derivative);
    rest = rest - force;
  }
  jacobian.AddProduct(rest.entries.data(), centre.entries.data(), derivative);
}

// For any other composite, and for a displacement field under sampled points.
template <typename TReal, unsigned int VDimension>
void DerivativeFromForces(const MetricParts<TReal, VDimension>& parts, const std::vector<double>& forces,
                          const std::vector<double>& points, bool isField, int threads, double* derivative) {
  const auto& transform = *parts.movingTransform;
  const std::size_t parameters = transform.GetNumberOfParameters();
  const std::size_t columns = transform.GetNumberOfLocalParameters();
  const auto count = static_cast<std::int64_t>(forces.size() / VDimension);
  constexpr std::int64_t Tasks = 64;
  std::vector<double> sums((isField ? count : Tasks) * columns);
  cudafilters::ParallelFor({threads}, Tasks, [&](std::int64_t task) {
    Jacobian<TReal, VDimension> jacobian(transform, columns);
    for (std::int64_t i = count * task / Tasks; i < count * (task + 1) / Tasks; ++i) {
      const double* force = &forces[i * VDimension];
      if (std::any_of(force, force + VDimension, [](double component) { return component != 0; })) {
        jacobian.AddProduct(force, &points[i * VDimension], &sums[(isField ? i : task) * columns]);
      }
    }
  });
  std::fill_n(derivative, parameters, 0.0);
  for (std::size_t part = 0; part * columns < sums.size(); ++part) {
    Index<VDimension> voxel{};
    if (isField &&
        !parts.domain->TransformPhysicalPointToIndex(Point<double, VDimension>(&points[part * VDimension]), voxel)) {
      continue;
    }
    double* first = derivative + (isField ? parts.domain->ComputeOffset(voxel) * columns : 0);
    std::transform(first, first + columns, &sums[part * columns], first, std::plus<>());
  }
}

template <typename TReal, unsigned int VDimension>
bool IsField(const Transform<TReal, VDimension, VDimension>& transform) {
  return transform.GetTransformCategory() == TransformBase::TransformCategoryEnum::DisplacementField;
}

}  // namespace

template <typename TReal, unsigned int VDimension>
std::string WhyNoMetric(const MetricParts<TReal, VDimension>& parts) {
  if (std::max(parts.fixed.view.geometry.Voxels(), parts.moving.view.geometry.Voxels()) >
      cudafilters::kMostMetricVoxels) {
    return Concat("an image has more than ", cudafilters::kMostMetricVoxels, " voxels");
  }
  for (const std::string& reason : {WhyNoMask(parts.fixedMask, "fixed"), WhyNoMask(parts.movingMask, "moving"),
                                    WhyNoChain(*parts.fixedTransform), WhyNoChain(*parts.movingTransform)}) {
    if (!reason.empty()) {
      return reason;
    }
  }
  return {};
}

}  // namespace CudaFiltersBridge

using namespace CudaFiltersBridge;

void CudaImageMetricExecution::WithCore(cudafilters::Context context, ThreadIdType threads,
                                        const std::function<void(cudafilters::ImageMetric&)>& job) {
  const bool free = cudafilters::RequestedBackend(context.backend) == BackendEnum::Auto;
  context.backend = free && m_OutgrewDevice ? BackendEnum::Host : cudafilters::ResolveBackend(context.backend);
  context.threads = Threads(threads);
  const std::pair runsOn(context.backend, context.threads);
  try {
    if (m_Core == nullptr || runsOn != m_CoreRunsOn) {
      m_Core = std::make_unique<cudafilters::ImageMetric>(context);
      m_CoreRunsOn = runsOn;
    }
    job(*m_Core);
    cudafilters::BackendWatch::Note(context.backend);
  } catch (const cudafilters::OutOfDeviceMemory&) {
    if (!free || std::exchange(m_OutgrewDevice, true)) {
      throw;
    }
    context.backend = BackendEnum::Auto;
    this->WithCore(context, threads, job);
  }
}

template <typename TReal, unsigned int VDimension>
void CudaImageMetricExecution::InitializeInCore(const MetricParts<TReal, VDimension>& parts,
                                                cudafilters::MattesRanges* ranges) {
  this->RunInCore(
      [&](const cudafilters::Context& context) {
        this->WithCore(context, parts.threads, [&](cudafilters::ImageMetric& core) {
          core.Forget();
          if (ranges != nullptr) {
            *ranges = core.MeasureRanges(InputsOf(parts));
          }
        });
      },
      "Initialize");
}

template <typename TReal, unsigned int VDimension>
cudafilters::MetricResult CudaImageMetricExecution::EvaluateInCore(const MetricParts<TReal, VDimension>& parts,
                                                                   const cudafilters::ImageMetricSettings& settings,
                                                                   TReal* derivative) {
  using Form = MetricDerivative::Form;
  const auto& transform = *parts.movingTransform;
  cudafilters::MetricResult result;
  std::vector<double> wide;
  double* summed = nullptr;
  if constexpr (std::is_same_v<TReal, double>) {
    summed = derivative;
  } else if (derivative != nullptr) {
    wide.resize(transform.GetNumberOfParameters());
    summed = wide.data();
  }
  const auto evaluate = [&](cudafilters::ImageMetric& core) {
    cudafilters::MetricInputs inputs = InputsOf(parts);
    inputs.movingTransform = ToChain(transform, "The moving transform");
    if (summed == nullptr || transform.GetNumberOfParameters() == 0) {
      result = core.Evaluate(inputs, settings);
      return;
    }
    if (inputs.movingTransform.IsLinear()) {
      result = core.Evaluate(inputs, settings, {Form::Moments});
      return DerivativeFromMoments(transform, inputs.domain, result, summed);
    }
    const bool isField = IsField(transform);
    const std::size_t values = VDimension * (parts.samples ? parts.samples->view.geometry : inputs.domain).Voxels();
    if (isField &&
        transform.GetNumberOfParameters() < inputs.domain.Voxels() * transform.GetNumberOfLocalParameters()) {
      throw cudafilters::InputError("The displacement field is smaller than the virtual domain; put both on one grid.");
    }
    const std::optional<cudafilters::Mat3> after = MatrixAfterLeadingStep(transform, inputs.movingTransform);
    if (after && (!isField || (!parts.samples && values == transform.GetNumberOfParameters()))) {
      result = core.Evaluate(inputs, settings,
                             {isField ? Form::Forces : Form::Spline, Transposed(*after), !isField, summed});
      return;
    }
    std::vector<double> forces(values);
    std::vector<double> points(values);
    result = core.Evaluate(inputs, settings, {Form::Forces, {}, !isField, forces.data(), points.data()});
    cudafilters::Stopwatch stopwatch;
    DerivativeFromForces(parts, forces, points, isField, Threads(parts.threads), summed);
    CudaExecutionLog::Add({transform.GetNameOfClass(),
                           "ComputeJacobianWithRespectToParameters",
                           BackendEnum::Host,
                           {},
                           1,
                           stopwatch.Lap()});
  };
  this->RunInCore([&](const cudafilters::Context& context) { this->WithCore(context, parts.threads, evaluate); },
                  derivative != nullptr ? "GetValueAndDerivative" : "GetValue");
  std::copy(wide.begin(), wide.end(), derivative);
  return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDAFILTERS_INSTANTIATE_METRIC(REAL, D)                                                                      \
  template std::string CudaFiltersBridge::WhyNoMetric(const MetricParts<REAL, D>&);                                  \
  template void CudaImageMetricExecution::InitializeInCore(const MetricParts<REAL, D>&, cudafilters::MattesRanges*); \
  template cudafilters::MetricResult CudaImageMetricExecution::EvaluateInCore(                                       \
      const MetricParts<REAL, D>&, const cudafilters::ImageMetricSettings&, REAL*)
// NOLINTEND(bugprone-macro-parentheses)
CUDAFILTERS_INSTANTIATE_METRIC(double, 2);
CUDAFILTERS_INSTANTIATE_METRIC(double, 3);
CUDAFILTERS_INSTANTIATE_METRIC(float, 2);
CUDAFILTERS_INSTANTIATE_METRIC(float, 3);

}  // namespace itk
