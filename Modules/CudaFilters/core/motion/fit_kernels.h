#pragma once

#include <utility>

#include "core/base/float3.h"
#include "core/base/quasi_random.h"
#include "core/image/interpolation.h"

// Gauss-Newton on volume(pose(p)) ≈ gain · reference(p) + bias, in inverse compositional form: each step is worked out
// as a motion of the reference, so only the reference's gradient is needed, and that is computed once. Points are in a
// frame that lies along the grid, in physical units from its centre.

namespace cudafilters::motion {

struct Sample {
  Float3 point;
  float value;
  Float3 gradient;
  float weight;  ///< 0 for a sample that cannot be used.
};

/// Falls to 0 towards the faces of a volume, where smoothing has seen only one side. It also lets samples leave the
/// overlap without a jump.
CUDAFILTERS_HD float Taper(const VolumeView& volume, const Float3& index) {
  const auto along = [](float coordinate, std::int32_t size) {
    const auto last = static_cast<float>(size - 1);
    const float margin = std::min(1.F, last / 32);
    return size == 1 ? 1 : std::min(std::max(std::min(coordinate, last - coordinate) / margin - 1, 0.F), 1.F);
  };
  return along(index.x, volume.size[0]) * along(index.y, volume.size[1]) * along(index.z, volume.size[2]);
}

/// Samples lie between voxels at random, which averages out the errors of linear interpolation.
struct DrawSample {
  VolumeView reference;
  VolumeView coverage;
  Affine toFrame;
  Mat3 slopeToGradient;
  std::int64_t count;
  Sample* samples;

  CUDAFILTERS_HD void operator()(std::int64_t i) const {
    const Index3 size{reference.size[0], reference.size[1], reference.size[2]};
    const std::int64_t offset = (i * Product(size) + static_cast<std::int64_t>(Hash(~i) % Product(size))) / count;
    Vec3 index = ToVec3(IndexAt(offset, size));
    for (int axis = 0; axis < 3; ++axis) {
      index[axis] += size[axis] > 1 ? HashedPoint(i)[axis] - 0.5 : 0;
    }
    const auto at = [&](const Vec3& where) {
      const Float3 p = ToFloat3(where);
      return InterpolateWithSlope(reference, p.x, p.y, p.z).value;
    };
    Vec3 slope;
    for (int axis = 0; axis < 3; ++axis) {
      Vec3 half;
      half[axis] = 0.5;
      slope[axis] = size[axis] > 1 ? at(index + half) - at(index - half) : 0;
    }
    const float value = at(index);
    // Smoothing is lopsided beside missing voxels. The rim of a mask, which does not move, would hold the pose back.
    const Float3 point = ToFloat3(index);
    const float covered = std::pow(InterpolateWithSlope(coverage, point.x, point.y, point.z).value, 32.F);
    samples[i] = {ToFloat3(toFrame(index)), value, ToFloat3(slopeToGradient * slope),
                  std::isnan(value + Norm(slope)) ? 0 : covered * Taper(reference, point)};
  }
};

/// The state of one volume.
struct Fit {
  Affine pose;
  double gain = 1;
  double bias = 0;
  double outlierWeight = 0;  ///< A residual e counts 1 / (1 + outlierWeight · e²).
  double correlation = 0;
  double overlap = 0;
  double lastStep = 0;  ///< In cells of the level.
  bool varies = false;  ///< False if the volume is flat or missing wherever it was sampled.
  bool done = false;
};

constexpr int kUnknowns = 8;  // Three shifts, three turns, the gain and the bias.
constexpr int kOne = 7;
constexpr int kResidual = 8;

/// Where the sum of the products of two terms is kept; `column` is at most `row`.
CUDAFILTERS_HD constexpr int Entry(int row, int column) {
  return row * (row + 1) / 2 + column;
}

// After those sums come the moments of the two images, in which outliers count in full.
constexpr int kMoments = (kUnknowns + 1) * (kUnknowns + 2) / 2;
constexpr int kSums = kMoments + 6;

/// One level of the pyramid, for a chunk of volumes.
struct FitLevel {
  static constexpr std::int64_t kSamplesPerPart = 1024;

  VolumeView first;  ///< The other volumes follow it.
  Affine toIndex;
  double cell;
  double radius;  ///< Turns are measured as arcs of this radius.
  double tolerance;
  const Sample* samples;
  std::int64_t sampleCount;
  double totalWeight;
  Fit* fits;
  double* sums;  ///< `kSums` for each part of each volume.

  CUDAFILTERS_HD std::int64_t Parts() const { return DivideUp(sampleCount, kSamplesPerPart); }
};

/// A team sums one part of one volume's normal equations.
struct SumEquations {
  FitLevel level;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t task) const {
    const std::int64_t which = task / level.Parts();
    const Fit& fit = level.fits[which];
    if (fit.done) {
      return;
    }
    VolumeView volume = level.first;
    volume.data += which * volume.size[0] * volume.size[1] * volume.size[2];
    const Affine map = level.toIndex * fit.pose;
    const std::array<Float3, 3> rows{ToFloat3(map.linear[0]), ToFloat3(map.linear[1]), ToFloat3(map.linear[2])};
    const Float3 offset = ToFloat3(map.offset);
    const auto gain = static_cast<float>(fit.gain);
    const auto bias = static_cast<float>(fit.bias);
    const auto outlierWeight = static_cast<float>(fit.outlierWeight);
    const auto perRadius = static_cast<float>(1 / level.radius);

    std::array<float, kSums> sums{};
    const std::int64_t begin = task % level.Parts() * FitLevel::kSamplesPerPart;
    const std::int64_t end = std::min(begin + FitLevel::kSamplesPerPart, level.sampleCount);
    for (std::int64_t i = begin + team.rank; i < end; i += team.size) {
      const Sample s = level.samples[i];
      const Float3 index = offset + Float3{Dot(rows[0], s.point), Dot(rows[1], s.point), Dot(rows[2], s.point)};
      const float value = InterpolateWithSlope(volume, index.x, index.y, index.z).value;
      if (std::isnan(value)) {
        continue;
      }
      const float residual = value - gain * s.value - bias;
      const float taper = s.weight * Taper(volume, index);
      const float weight = taper / (1 + outlierWeight * residual * residual);
      const Float3 turn = perRadius * Cross(s.point, s.gradient);
      AddProducts<0, kUnknowns + 1>(
          {s.gradient.x, s.gradient.y, s.gradient.z, turn.x, turn.y, turn.z, s.value, 1, residual}, weight, sums);
      AddProducts<kMoments, 3>({1, s.value, value}, taper, sums);
    }
    Store(team, sums, level.sums + task * kSums, std::make_index_sequence<kSums>());
  }

  // Both of these unroll in full, so that the sums stay in registers.
  template <int kFirst, int kTerms, int kRow = 0>
  CUDAFILTERS_HD static void AddProducts(const std::array<float, kTerms>& terms, float weight,
                                         std::array<float, kSums>& sums) {
    if constexpr (kRow < kTerms) {
      for (int column = 0; column <= kRow; ++column) {
        sums[kFirst + Entry(kRow, column)] += weight * terms[kRow] * terms[column];
      }
      AddProducts<kFirst, kTerms, kRow + 1>(terms, weight, sums);
    }
  }

  template <class Team, std::size_t... kEntry>
  CUDAFILTERS_HD static void Store(const Team& team, const std::array<float, kSums>& sums, double* totals,
                                   std::index_sequence<kEntry...> /*entries*/) {
    const auto store = [&](std::size_t entry, double total) {
      if (team.rank == 0) {
        totals[entry] = total;
      }
    };
    (store(kEntry, team.Sum(sums[kEntry])), ...);
  }
};

/// A team joins the parts of one volume, and takes its step.
struct TakeStep {
  static constexpr double kDamping = 1e-5;
  static constexpr double kLeastVariance = 1e-5;  // Of the mean square; less is lost in rounding.
  static constexpr double kLongestStep = 1.5;     // In cells.

  FitLevel level;
  bool last;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t which) const {
    Fit fit = level.fits[which];
    if (fit.done) {
      return;
    }
    double* const sums = level.sums + which * level.Parts() * kSums;
    for (int entry = team.rank; entry < kSums; entry += team.size) {
      for (std::int64_t part = 1; part < level.Parts(); ++part) {
        sums[entry] += sums[part * kSums + entry];
      }
    }
    team.Sync();
    if (team.rank == 0) {
      Advance(sums, fit);
      level.fits[which] = fit;
    }
  }

  CUDAFILTERS_HD void Advance(double* sums, Fit& fit) const {
    const double* moments = sums + kMoments;
    const auto mean = [&](int row, int column) { return moments[Entry(row, column)] / moments[0]; };
    const auto covariance = [&](int a, int b) { return mean(a, b) - mean(a, 0) * mean(b, 0); };
    fit.overlap = moments[0] / level.totalWeight;
    fit.varies = covariance(1, 1) > 0 && covariance(2, 2) > kLeastVariance * mean(2, 2);
    fit.correlation = fit.varies ? covariance(2, 1) / std::sqrt(covariance(1, 1) * covariance(2, 2)) : 0;
    if (!fit.varies) {
      fit.done = true;
      return;
    }
    // Residuals count half at three times their typical size, which is never taken to be under 2% of the contrast.
    const double typical = sums[Entry(kResidual, kResidual)] / sums[Entry(kOne, kOne)];
    const bool weighted = fit.outlierWeight > 0;
    fit.outlierWeight = 1 / (9 * std::max(typical, 4e-4 * covariance(2, 2)));

    const std::array<double, kUnknowns> x = Solve(sums);
    // The ratio of the contrasts stands in for the gain, which is near 0 while the images are far apart.
    const double perGain = std::sqrt(covariance(1, 1) / covariance(2, 2));
    const Vec3 shift = perGain * Vec3{{x[0], x[1], x[2]}};
    const Vec3 arc = perGain * Vec3{{x[3], x[4], x[5]}};
    fit.lastStep = std::sqrt(Dot(shift, shift) + Dot(arc, arc)) / level.cell;
    fit.done = last || !std::isfinite(fit.lastStep) || (weighted && fit.lastStep < level.tolerance);
    if (std::isfinite(fit.lastStep)) {
      const double share = fit.lastStep > kLongestStep ? kLongestStep / fit.lastStep : 1;
      const Vec3 half = (share / (2 * level.radius)) * arc;
      const double scalar = 1 / std::sqrt(1 + Dot(half, half));
      fit.pose = fit.pose * Inverse(Affine{QuaternionRotation(scalar * half, scalar), share * shift});
      fit.gain += x[6];
      fit.bias += x[7];
    }
  }

  /// By Cholesky's method, in place. The damping holds still what the image does not fix, such as motion out of the
  /// plane of a single slice.
  CUDAFILTERS_HD static std::array<double, kUnknowns> Solve(double* a) {
    const double damping = kDamping * (a[Entry(0, 0)] + a[Entry(1, 1)] + a[Entry(2, 2)]);
    for (int row = 0; row <= kResidual; ++row) {
      a[Entry(row, row)] += row < 6 ? damping : kDamping * a[Entry(row, row)];
      for (int column = 0; column <= row && column < kUnknowns; ++column) {
        double rest = a[Entry(row, column)];
        for (int k = 0; k < column; ++k) {
          rest -= a[Entry(row, k)] * a[Entry(column, k)];
        }
        a[Entry(row, column)] = column == row ? std::sqrt(rest) : rest / a[Entry(column, column)];
      }
    }
    std::array<double, kUnknowns> x{};
    for (int row = kUnknowns - 1; row >= 0; --row) {
      double rest = a[Entry(kResidual, row)];
      for (int k = row + 1; k < kUnknowns; ++k) {
        rest -= a[Entry(k, row)] * x[k];
      }
      x[row] = rest / a[Entry(row, row)];
    }
    return x;
  }
};

}  // namespace cudafilters::motion
