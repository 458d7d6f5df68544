#pragma once

#include "core/resampling/resident_chain.h"
#include "core/resampling/voxel_edges.h"

namespace cudafilters {

struct MovePoint {
  ChainView chain;
  Vec3* points;

  CUDAFILTERS_HD void operator()(std::int64_t i) const { points[i] = chain(points[i]); }
};

struct StoreDisplacement {
  ChainView chain;
  Affine toPhysical;
  MutablePixels output;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const Vec3 point = toPhysical(ToVec3(voxel));
    const Vec3 shift = chain(point) - point;
    const MutablePixels scalars{output.data, output.type, {1, 0, 0}};
    for (int axis = 0; axis < output.components; ++axis) {
      scalars.Store({Offset(voxel, output.strides) + axis, 0, 0}, shift[axis]);
    }
  }
};

struct StoreJacobian {
  /// In voxels. It stays within the half voxel by which a transform's domain reaches past the last one.
  static constexpr double kReach = 0.25;

  ChainView chain;
  Affine toPhysical;
  MutablePixels output;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const Vec3 point = toPhysical(ToVec3(voxel));
    Mat3 edges;
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3 nudge = kReach * Column(toPhysical.linear, axis);
      edges[axis] = (0.5 / kReach) * (chain(point + nudge) - chain(point - nudge));
    }
    output.Store(voxel, Determinant(edges) / Determinant(toPhysical.linear));
  }
};

struct SampleChain {
  ChainView chain;
  Affine toPhysical;
  Mat3 toVoxels;
  MutableFieldView output;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const Vec3 point = toPhysical(ToVec3(voxel));
    output.Set(ToInt3(voxel), ToFloat3(toVoxels * (chain(point) - point)));
  }
};

struct RegridVoxel {
  FieldView input;
  Float3 first;  ///< With `step`, the output's grid in the input's voxels.
  Float3 step;
  MutableFieldView output;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const Float3 vector = input.Interpolate(first + Scaled(ToFloat3(voxel), step)).value;
    output.Set(ToInt3(voxel), {vector.x / step.x, vector.y / step.y, vector.z / step.z});
  }
};

/// Finds the margin that each face of the grid needs. Where the face moves outwards it keeps at least half of its
/// thickness, and where it moves inwards it is stretched at most threefold.
struct MeasureFaces {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      for (int face = 0; face < 6; ++face) {
        reach[face] = std::max(reach[face], other.reach[face]);
      }
    }

    std::array<float, 6> reach{};  ///< The low and the high face of x, then of y and of z.
  };

  FieldView field;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    const std::array<const float*, 3> components{field.x, field.y, field.z};
    for (int face = 0; face < 6; ++face) {
      if (const int axis = face / 2; voxel[axis] == face % 2 * (field.size[axis] - 1)) {
        const float outwards =
            (face % 2 == 0 ? -1.0F : 1.0F) * components[axis][DenseOffset(ToInt3(voxel), field.size)];
        result.reach[face] = std::max(result.reach[face], std::max(2 * outwards, -0.5F * outwards));
      }
    }
  }
};

struct FadeVoxel {
  FieldView input;
  std::array<int, 6> margins;
  MutableFieldView output;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    Int3 nearest = ToInt3(voxel);
    float weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int inner = nearest[axis] - margins[2 * axis];
      nearest[axis] = std::clamp(inner, 0, input.size[axis] - 1);
      const int margin = std::max(inner < 0 ? margins[2 * axis] : margins[2 * axis + 1], 1);
      weight *= 1 - static_cast<float>(std::abs(inner - nearest[axis])) / static_cast<float>(margin);
    }
    output.Set(ToInt3(voxel), weight * input.At(nearest));
  }
};

/// Writes physical vectors side by side, as ITK stores them.
struct InterleaveVoxel {
  FieldView input;
  Mat3 toPhysical;
  int components;
  float* output;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int32_t offset = DenseOffset(ToInt3(voxel), input.size);
    const Vec3 vector = toPhysical * Widened(input.At(offset));
    for (int axis = 0; axis < 3; ++axis) {
      if (axis < components) {
        output[std::int64_t{offset} * components + axis] = static_cast<float>(vector[axis]);
      }
    }
  }
};

/// In voxels, the most by which `RoundToChain` moves a vector.
constexpr double kMostRounding = 0.01;

/// Marks the voxels at which rounding might turn the Jacobian of a cell negative. If edges of lengths a, b and c each
/// change by e, their determinant changes by at most (a + e)(b + e)(c + e) - abc, by Hadamard's inequality.
struct MarkFragileCorners {
  FieldView field;
  std::uint8_t* fragile;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    constexpr auto kChange = static_cast<float>(2 * kMostRounding);
    const VoxelEdges corner(field, ToInt3(voxel));
    float box = 1;
    float widened = 1;
    for (const auto& [low, high] : corner.edges) {
      const float length = std::sqrt(std::max(Dot(low, low), Dot(high, high)));
      box *= length;
      widened *= length + kChange;
    }
    fragile[DenseOffset(ToInt3(voxel), field.size)] = corner.LeastJacobian() > widened - box ? 0 : 1;
  }
};

/// Rounds a physical vector to multiples of `step`, and gives the field the same value, unless the voxel ends an edge
/// of a fragile corner.
struct RoundVoxel {
  const std::uint8_t* fragile;
  float step;
  int components;
  std::array<Float3, 3> toVoxels;  ///< Row by row.
  float* vectors;
  MutableFieldView field;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int32_t offset = DenseOffset(ToInt3(voxel), field.size);
    const Int3 strides{1, field.size[0], field.size[0] * field.size[1]};
    int marks = fragile[offset];
    for (int axis = 0; axis < 3; ++axis) {
      marks += fragile[offset - (voxel[axis] > 0 ? strides[axis] : 0)] +
               fragile[offset + (voxel[axis] + 1 < field.size[axis] ? strides[axis] : 0)];
    }
    if (marks > 0) {
      return;
    }
    float* const vector = vectors + std::int64_t{offset} * components;
    const auto round = [&](int axis) { return vector[axis] = step * std::floor(vector[axis] / step + 0.5F); };
    const Float3 rounded{round(0), round(1), components == 3 ? round(2) : 0};
    field.Set(ToInt3(voxel), {Dot(toVoxels[0], rounded), Dot(toVoxels[1], rounded), Dot(toVoxels[2], rounded)});
  }
};

/// Finds the point that the field sends to each voxel, by Newton's method with backtracking.
struct InvertVoxel {
  static constexpr int kMostSteps = 200;
  static constexpr float kTolerance = 1e-3F;  ///< In voxels, as is the next.
  static constexpr float kMiss = 0.1F;

  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) { missed += other.missed; }

    std::int64_t missed = 0;
  };

  FieldView field;
  MutableFieldView inverse;

  CUDAFILTERS_HD static Float3 NewtonStep(const FieldView::Sample& sample, const Float3& error) {
    const Float3 a = sample.slopes[0] + Float3{1, 0, 0};
    const Float3 b = sample.slopes[1] + Float3{0, 1, 0};
    const Float3 c = sample.slopes[2] + Float3{0, 0, 1};
    const float volume = Dot(a, Cross(b, c));
    const Float3 step{Dot(error, Cross(b, c)), Dot(error, Cross(c, a)), Dot(error, Cross(a, b))};
    return volume > 1e-4F ? (1 / volume) * step : error;
  }

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    constexpr float kShortest = 1.0F / 64;
    const Float3 target = ToFloat3(voxel);
    Float3 shift = -1 * field.At(ToInt3(voxel));
    Float3 best = shift;
    Float3 direction;
    float length = 1;
    float squared = std::numeric_limits<float>::infinity();
    float least = squared;
    for (int step = 0; step < kMostSteps && least > kTolerance * kTolerance; ++step) {
      const Float3 trial = shift - length * direction;
      const FieldView::Sample sample = field.Interpolate(target + trial);
      const Float3 error = trial + sample.value;
      // The Jacobian jumps between cells, so even a very short step may not help. It is taken, to reach the next cell.
      if (Dot(error, error) >= squared && length > kShortest) {
        length *= 0.5F;
        continue;
      }
      shift = trial;
      squared = Dot(error, error);
      direction = NewtonStep(sample, error);
      length = std::min(4 * length, 1.0F);
      if (squared < least) {
        least = squared;
        best = shift;
      }
    }
    inverse.Set(ToInt3(voxel), best);
    result.missed += least < kMiss * kMiss ? 0 : 1;
  }
};

}  // namespace cudafilters
