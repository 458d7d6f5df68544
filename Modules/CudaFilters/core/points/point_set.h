#pragma once

#include <string>
#include <vector>

#include "core/image/image_view.h"

namespace cudafilters {

/// Points in memory that the caller owns, in any unit. Points on the device need the CUDA back end.
struct PointSetView {
  const void* data = nullptr;  ///< The coordinates of a point lie side by side.
  PixelType type = PixelType::Float64;
  std::int64_t count = 0;
  int dimension = 3;        ///< 2 or 3.
  std::int64_t stride = 0;  ///< Scalars from one point to the next; 0 stands for `dimension`.
  Location location = Location::Host;
  std::string name{};  ///< Optional, such as a file's path; errors and reports quote it.
  /// The uncertainty of these points, in their own frame, for the Mahalanobis distance: none, one for all, or one for
  /// each. A 2D set uses the upper left 2×2 block.
  std::vector<Mat3> covariances{};
};

/// A 2D set ignores the third coordinates.
inline PointSetView ViewOf(const std::vector<Vec3>& points, int dimension = 3, const std::string& name = {}) {
  return {points.data(), PixelType::Float64, static_cast<std::int64_t>(points.size()), dimension, 3, Location::Host,
          name};
}

}  // namespace cudafilters
