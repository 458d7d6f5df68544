#pragma once

#include "core/image/masked_image.h"

namespace cudafilters {

/// An image's blank, and the rays that end on its outline.
struct Surround {
  static constexpr std::size_t kFewestOutlinePoints = 40;
  static constexpr double kDarkShare =
      0.07;  ///< Of the range. Air is no brighter, and its noise at most twice as bright.

  explicit Surround(const MaskedImage& image);

  bool HasOutline() const { return outline.size() >= kFewestOutlinePoints; }
  bool IsTissue(double voxel) const { return voxel > bright && !IsBlank(voxel, value); }
  /// The longest side of the outline's box, in physical units.
  double Length(const Geometry& grid) const;
  Blank As(Blank::Kind kind) const;

  double value = kNaN;
  double dark = 0;    ///< Air is no brighter.
  double bright = 0;  ///< Nor is its noise brighter than this.
  std::vector<OutlinePoint> rays;
  std::vector<OutlinePoint> outline;
};

}  // namespace cudafilters
