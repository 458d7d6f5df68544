#pragma once

#include <vector>

#include "core/base/names.h"
#include "core/image/geometry.h"

namespace cudafilters {

/// The points p with normal · p > offset, in the voxel indices of an image.
struct HalfSpace {
  Vec3 normal;
  double offset;

  CUDAFILTERS_HD bool Holds(const Vec3& index) const { return Dot(normal, index) > offset; }
};

/// The points beyond a cylinder along an axis of an image, in its voxel indices. By default there are none.
struct Rim {
  Vec3 centre;
  Vec3 radiiPerVoxel;  ///< 0 along the axis.

  CUDAFILTERS_HD bool Holds(const Vec3& index) const {
    double square = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double out = (index[axis] - centre[axis]) * radiiPerVoxel[axis];
      square += out * out;
    }
    return square > 1;
  }
};

/// Whether a voxel has a blank's value, but for the rounding of a float.
CUDAFILTERS_HD bool IsBlank(double voxel, double value) {
  return std::abs(voxel - value) <= 1e-6 * std::abs(value);
}

/// The constant region about an image's anatomy, and how much of it stands for missing data.
struct Blank {
  /// `Background` is real air. `Cut` is air, except beyond some planes or a rim. `Padding` lies about a field of view
  /// that has air of its own, or that both images share. `Stripped` replaces tissue that the other image shows.
  enum class Kind { Background, Cut, Padding, Stripped };
  static constexpr int kMostCuts = 6;

  Kind kind = Kind::Background;
  double value = 0;
  /// Along each axis, whether resampling may have blended the first voxel beyond it with it.
  std::array<bool, 3> blended{true, true, true};
  int cutCount = 0;
  std::array<HalfSpace, kMostCuts> cuts{};
  Rim rim{};

  CUDAFILTERS_HD bool AllMissing() const { return kind >= Kind::Padding; }
  /// For a voxel of the blank. Anatomy counts wherever it lies.
  CUDAFILTERS_HD bool IsMissingAt(const Vec3& index) const {
    bool missing = AllMissing() || rim.Holds(index);
    for (int i = 0; i < cutCount; ++i) {
      missing |= cuts[i].Holds(index);
    }
    return missing;
  }
};

inline std::vector<std::string> NamesOf(Blank::Kind /*tag*/) {
  return {"background", "cut", "padding", "stripped"};
}

}  // namespace cudafilters
