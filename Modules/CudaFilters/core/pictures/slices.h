#pragma once

#include "core/resampling/resample.h"

// How images are cut and windowed for a person to see.

namespace cudafilters {

/// An image's own axes in radiological orientation: x runs to the right of the screen, and y down.
struct ViewingPlane {
  std::string name;   ///< Empty for a 2D image,
  std::string sides;  ///< as is this: the initials of the patient's sides at the left, right, top and bottom.
  Geometry grid;      ///< The image's voxels, in that order.

  /// A grid of other voxels about the same centre.
  Geometry Regridded(const Index3& size, const Vec3& spacing) const;
};

/// Axial, coronal and sagittal, each matched to the image's nearest axes. A single slice has one plane.
std::vector<ViewingPlane> PlanesThrough(const Geometry& image);

/// The length of an image's longest side.
double FieldOfView(const Geometry& image);

/// The values of a scalar image in host memory on `grid`, and NaN outside it.
std::vector<float> CutSlices(const ImageView& image, const TransformChain& transform, const Geometry& grid,
                             Interpolation interpolation = Interpolation::Linear);

/// The values that are shown from black to white.
struct GreyWindow {
  /// All but the extremes of the finite values. It lightens an image that would be dark, as a head is beside its fat.
  static GreyWindow Of(std::vector<float> values);

  /// From 0 to 1, and NaN for what is not finite.
  float operator()(float value) const;

  float low = 0;
  float high = 0;
  float gamma = 1;
};

constexpr GreyWindow kSoftTissueWindow{-160, 240};

}  // namespace cudafilters
