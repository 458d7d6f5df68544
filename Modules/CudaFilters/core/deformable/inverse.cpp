#include "core/deformable/inverse.h"

#include "core/base/launch.h"
#include "core/deformable/folds.h"
#include "core/deformable/smoothing.h"
#include "core/image/backend_choice.h"
#include "core/pose/fit.h"
#include "core/resampling/field_kernels.h"
#include "core/resampling/transform_points.h"

namespace cudafilters {
namespace {

TransformChain Alone(const TransformStep& step) {
  if (step.kind == TransformStep::Kind::Displacement) {
    return TransformChain::Displacement(step.field);
  }
  return step.kind == TransformStep::Kind::BSpline ? TransformChain::BSpline(step.field, step.splineOrder)
                                                   : TransformChain::LegacyBSpline(step.field, step.affine);
}

// The linear map that a pose, composed into a field, gives to the faces of its grid. No margin could fade that out.
std::optional<Affine> PoseWithin(const TransformChain& warp, const Geometry& grid, const Context& context) {
  constexpr int kAcross = 5;
  constexpr double kLeastVoxels = 3;
  std::vector<Vec3> from;
  for (int point = 0; point < kAcross * kAcross * kAcross; ++point) {
    const Index3 at = IndexAt(point, {kAcross, kAcross, kAcross});
    if (std::any_of(at.begin(), at.begin() + grid.dimension, [](std::int64_t i) { return i % (kAcross - 1) == 0; })) {
      from.push_back(
          grid.IndexToPhysical()((1.0 / (kAcross - 1)) * (Diagonal(ToVec3(grid.size) - Vec3{{1, 1, 1}}) * ToVec3(at))));
    }
  }
  const std::vector<Vec3> to = TransformPoints(warp, from, context);
  const auto voxelsFrom = [&](const Affine& map) {
    double sum = 0;
    for (std::size_t point = 0; point < from.size(); ++point) {
      sum += Norm(grid.PhysicalToIndex().linear * (to[point] - map(from[point])));
    }
    return sum / static_cast<double>(from.size());
  };
  const double moved = voxelsFrom({});
  if (!std::isfinite(moved) || moved < kLeastVoxels) {
    return {};
  }
  const Affine pose = FitPose(from, to, TransformModel::Affine, grid.dimension, std::pow(1e-3 * grid.spacing[0], 2));
  return IsInvertible(pose) && voxelsFrom(pose) < moved / 2 ? std::optional(pose) : std::nullopt;
}

}  // namespace

Geometry SamplingGrid(const TransformStep& step) {
  constexpr double kMostVoxels = 1 << 22;
  constexpr double kFinest = 8;
  Geometry cells = step.field.geometry;
  if (step.kind == TransformStep::Kind::Displacement) {
    return cells;
  }
  Vec3 first;
  for (int axis = 0; axis < cells.dimension; ++axis) {
    first[axis] = 0.5 * step.splineOrder;
    cells.size[axis] = std::max<std::int64_t>(cells.size[axis] - step.splineOrder, 1);
  }
  cells.origin = step.field.geometry.IndexToPhysical()(first);
  cells.start = {};
  const double room = std::pow(kMostVoxels / static_cast<double>(cells.Voxels()), 1.0 / cells.dimension);
  Index3 size = cells.size;
  for (int axis = 0; axis < cells.dimension; ++axis) {
    size[axis] *= static_cast<std::int64_t>(std::clamp(room, 2.0, kFinest));
  }
  return cells.Resized(size);
}

InverseField Invert(const Executor& executor, const Field& field) {
  Field inverse(executor, field.grid);
  const std::int64_t missed =
      ReduceVoxels(executor, field.grid.size, InvertVoxel{field.view(), inverse.mutableView()}).missed;
  return {std::move(inverse), static_cast<double>(missed) / static_cast<double>(field.grid.Voxels())};
}

void Sharpen(const Executor& executor, Field& inverse) {
  inverse = Smoothed(executor, inverse, (-1.0 / 6) * Vec3{{1, 1, 1}});
}

TransformChain Invert(const TransformChain& chain, const Context& context, const std::string& subject) {
  constexpr double kMostMissed = 0.002;
  TransformChain inverse;
  for (const TransformStep& step : chain.steps()) {
    if (!IsInvertible(step.affine)) {
      throw InputError(subject + " is singular or not finite; give one that can be inverted.");
    }
    if (step.kind == TransformStep::Kind::Linear) {
      inverse = TransformChain(Inverse(step.affine)).Then(inverse);
      continue;
    }
    // A legacy B-spline is a displacement that its bulk transform follows.
    const bool hasBulk = step.kind == TransformStep::Kind::LegacyBSpline;
    const Geometry grid = SamplingGrid(step);
    const std::optional<Affine> bulk = hasBulk ? step.affine : PoseWithin(Alone(step), grid, context);
    const TransformChain unbulk = bulk ? TransformChain(Inverse(*bulk)) : TransformChain();
    const Executor executor(Settle(context, JobCost{5e-7 * static_cast<double>(grid.Voxels()), 1e-3}.With(step.field)));
    InverseField found = Invert(executor, Padded(executor, SampleField(executor, Alone(step).Then(unbulk), grid)));
    if (found.missedShare > kMostMissed) {
      throw InputError(subject +
                       " folds space or is not finite, so it has no inverse; give the inverse as a transform.");
    }
    Sharpen(executor, found.field);
    Unfold(executor, found.field);
    inverse = unbulk.Then(ToChain(executor, found.field)).Then(inverse);
  }
  return inverse;
}

}  // namespace cudafilters
