#pragma once

#include <any>
#include <cstdint>
#include <string>
#include <vector>

#include "core/base/affine.h"

namespace cudafilters::io {

enum class Frame { Lps, Ras };

/// Converts from LPS to `frame`, or back.
inline Vec3 Flipped(const Vec3& point, Frame frame) {
  return frame == Frame::Ras ? Vec3{{0 - point[0], 0 - point[1], point[2]}} : point;
}

/// What a file of points holds. The values in `points` and `normals` may be edited, but not their number.
struct PointList {
  std::string name;
  int dimension = 3;                   ///< 2D points have 0 as their third coordinate.
  std::vector<Vec3> points;            ///< In LPS, whatever the file's frame, and in millimetres if it states a unit.
  double unit = 1;                     ///< The millimetres in that unit.
  std::vector<Vec3> normals;           ///< None, or one for each point.
  std::vector<std::string> labels;     ///< Likewise.
  std::vector<std::int64_t> unplaced;  ///< Which entries of a Slicer list have no position, and so are not in `points`.
  std::any rest;                       ///< Faces, other columns and the frame, for a writer of the same kind of file.
};

}  // namespace cudafilters::io
