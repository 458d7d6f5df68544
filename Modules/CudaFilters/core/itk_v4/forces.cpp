#include "core/itk_v4/forces.h"

#include "core/base/launch.h"
#include "core/itk_v4/middle_loops.h"
#include "core/itk_v4/spline_loops.h"
#include "core/itk_v4/value_loops.h"

namespace cudafilters::metrics {
namespace {

Mat3 HalfSteps(const Upload& image) {
  return Transposed(image.grid.toIndex * Diagonal(0.5 * image.image.geometry().spacing));
}

template <class T>
CentralGradient<T> CentralGradientOf(const Upload& image) {
  const Pixels& pixels = image.image.pixels();
  CentralGradient<T> gradient{
      static_cast<const T*>(pixels.data), {image.image.geometry(), pixels.strides}, {}, {}, 0, false};
  const Mat3 steps = HalfSteps(image);
  for (int axis = 0; axis < 3; ++axis) {
    gradient.last[axis] = gradient.lattice.last[axis];
    for (int along = 0; along < 3; ++along) {
      gradient.halfSteps[axis][along] = steps[axis][along];
      gradient.oblique |= along != axis && steps[axis][along] != 0;
      gradient.reach = std::max(gradient.reach, 1.001 * std::abs(steps[axis][along]));
    }
  }
  return gradient;
}

// Calls `use(gradient, toForce)`, where the matrix takes factor times gradient to the force that is wanted.
template <class Use>
void WithGradient(const ForceJob& job, const Measure& measure, const Use& use) {
  const bool divide = measure.isMean && job.derivative.averaged && measure.result.validPoints > 0;
  const Mat3 scaled =
      measure.scale / (divide ? static_cast<double>(measure.result.validPoints) : 1) * job.derivative.pullBack;
  const Geometry& geometry = job.moving.image.geometry();
  const Mat3 perSpacing = Inverse(Diagonal(geometry.spacing));
  if (job.gradientFilter) {
    if (job.moving.gradient.size() == 0) {
      job.moving.gradient = GaussianGradient(job.executor, job.moving.image.pixels(), geometry);
    }
    use(SmoothedGradient{job.moving.gradient.data(), PlaneStride(geometry), {geometry, DenseStrides(geometry.size)}},
        scaled * geometry.direction);
  } else if (job.moving.image.pixels().type == PixelType::Float32) {
    use(CentralGradientOf<float>(job.moving), scaled * perSpacing);
  } else {
    use(CentralGradientOf<double>(job.moving), scaled * perSpacing);
  }
}

void SetMoments(const ForceJob& job, const Moments& moments, const Mat3& toForce, MetricResult& result) {
  const Affine toPhysical = job.points.IsList() ? Affine{} : job.domain.IndexToPhysical();
  const Vec3 shift = toPhysical.offset - job.domain.Centre();
  result.force = toForce * moments.sums[3];
  result.moment = toForce * Transposed(toPhysical.linear * Mat3{{moments.sums[0], moments.sums[1], moments.sums[2]}});
  for (int axis = 0; axis < 3; ++axis) {
    result.moment[axis] = result.moment[axis] + result.force[axis] * shift;
  }
}

void SpreadOverSpline(const ForceJob& job, const resampling::Step& spline, const Vectors& forces, double totalSize) {
  Buffer<std::int64_t> sums(job.executor, forces.components * Product(spline.grid.size));
  sums.Zero();
  const double scale = std::ldexp(1, 62) / totalSize;
  const bool usable = std::isfinite(scale) && scale > 0;
  if (const SpreadForces spread{job.points, forces, spline, scale, sums.data()}; usable) {
    ForEach(job.executor, spread.Tasks(), spread);
  }
  const std::vector<std::int64_t> totals = sums.ToVector();
  std::transform(totals.begin(), totals.end(), job.derivative.values,
                 [&](std::int64_t total) { return static_cast<double>(total) * std::ldexp(totalSize, -62); });
}

}  // namespace

bool SumMoments(const ForceJob& job, const Shortcut& shortcut, Measure& measure) {
  Moments moments;
  WithGradient(job, measure, [&](const auto& gradient, const Mat3& toForce) {
    using Sum = SumMomentsByShortcut<std::decay_t<decltype(gradient)>>;
    const Sum sum{job.points, measure.factors, gradient, shortcut, HalfSteps(job.moving)};
    moments = job.executor.Dispatch([&](const auto& on) { return ReduceMoments(on, sum); });
    SetMoments(job, moments, toForce, measure.result);
  });
  return !moments.doubted;
}

void DeliverForces(const ForceJob& job, const ResidentChain& chain, Buffer<double>& mapped, Measure& measure) {
  const Vectors vectors{mapped.data(), job.domain.dimension};
  WithGradient(job, measure, [&](const auto& gradient, const Mat3& toForce) {
    using Store = StoreForces<std::decay_t<decltype(gradient)>>;
    ForEach(job.executor, job.points.count,
            Store{vectors, measure.factors, gradient, job.moving.grid, job.moving.image.geometry().spacing, toForce});
  });
  if (job.derivative.form == MetricDerivative::Form::Forces) {
    mapped.CopyTo(job.derivative.values);
    if (job.derivative.points != nullptr) {
      ForEachVoxel(job.executor, job.points.shape, StorePoints{job.points, vectors});
      mapped.CopyTo(job.derivative.points);
    }
    return;
  }
  const SumForces::Result sums = ReduceVoxels(job.executor, job.points.shape, SumForces{job.points, vectors});
  SetMoments(job, sums.moments, {}, measure.result);
  if (job.derivative.form == MetricDerivative::Form::Spline) {
    SpreadOverSpline(job, chain.steps().front(), vectors, sums.size);
  }
}

void StoreForcesOnGrid(const ForceJob& job, const Measure& measure, const FieldVectors& forces) {
  WithGradient(job, measure, [&](const auto& gradient, const Mat3& toForce) {
    using Store = StoreGridForces<std::decay_t<decltype(gradient)>>;
    ForEachVoxel(job.executor, job.points.shape,
                 Store{job.points, measure.factors, gradient, job.moving.grid, job.domain.spacing, toForce, forces});
  });
}

}  // namespace cudafilters::metrics
