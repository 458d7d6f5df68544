#pragma once

#include "core/image/image_view.h"

namespace cudafilters::motion {

/// Sums up what some volumes have at a voxel. Its state is 0 if it is blank in all of them.
struct ClassifyVoxel {
  static constexpr unsigned kShown = 1;
  static constexpr unsigned kFlickers = 2;
  static constexpr unsigned kBright = 4;

  const Pixels* volumes;
  int count;
  double blank;
  double bright;  ///< The least difference from the blank that counts as that.
  Index3 size;
  std::uint8_t* states;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    unsigned state = 0;
    for (int volume = 0; volume < count; ++volume) {
      const double value = volumes[volume].Load(voxel);
      state |= value == blank ? kFlickers : std::abs(value - blank) > bright ? kShown | kBright : kShown;
    }
    states[Offset(voxel, DenseStrides(size))] = state == kFlickers ? 0 : state;
  }
};

/// Counts the voxels that border on one that is always blank, those of them that are bright, and those of these that
/// are never blank.
struct CountRim {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      all += other.all;
      bright += other.bright;
      steady += other.steady;
    }

    double all = 0;
    double bright = 0;
    double steady = 0;
  };

  const std::uint8_t* states;
  Index3 size;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    const Index3 strides = DenseStrides(size);
    const std::uint8_t* const own = states + Offset(voxel, strides);
    bool borders = false;
    for (int axis = 0; axis < 3 && *own != 0; ++axis) {
      borders |=
          (voxel[axis] > 0 && own[-strides[axis]] == 0) || (voxel[axis] + 1 < size[axis] && own[strides[axis]] == 0);
    }
    if (borders) {
      const bool bright = (*own & ClassifyVoxel::kBright) != 0;
      result.Merge({1, bright ? 1.0 : 0.0, bright && (*own & ClassifyVoxel::kFlickers) == 0 ? 1.0 : 0.0});
    }
  }
};

/// Sums the products of two volumes' curvatures, well inside what they show. Shading has none, and noise differs.
struct SumCurvatures {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      first += other.first;
      second += other.second;
      both += other.both;
    }

    double first = 0;
    double second = 0;
    double both = 0;
  };
  static constexpr std::int64_t kMargin = 3;  ///< An outline's ramp is no wider.

  std::array<Pixels, 2> volumes;
  const std::uint8_t* states;
  Index3 size;
  std::int64_t step;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    const Index3 strides = DenseStrides(size);
    const std::uint8_t* const own = states + Offset(voxel, strides);
    std::array<double, 2> curvatures{};
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t far = step + kMargin;
      if (size[axis] <= 2 * far) {
        continue;
      }
      if (voxel[axis] < far || voxel[axis] + far >= size[axis] || *own == 0 || own[-far * strides[axis]] == 0 ||
          own[far * strides[axis]] == 0) {
        return;
      }
      Index3 before = voxel;
      Index3 after = voxel;
      before[axis] -= step;
      after[axis] += step;
      for (int which = 0; which < 2; ++which) {
        curvatures[which] += volumes[which].Load(before) + volumes[which].Load(after) - 2 * volumes[which].Load(voxel);
      }
    }
    if (std::isfinite(curvatures[0] + curvatures[1])) {
      result.Merge({curvatures[0] * curvatures[0], curvatures[1] * curvatures[1], curvatures[0] * curvatures[1]});
    }
  }
};

}  // namespace cudafilters::motion
