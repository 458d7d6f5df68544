#pragma once

#include "core/deformable/stage.h"
#include "core/deformable/voxels.h"

namespace cudafilters {

/// The weights with which signs of error add up to a distance that holds 9 in 10 errors. The *trip* is how far from its
/// start a point ends, after the result and then an independent registration in the other direction.
struct BoundConstants {
  double nearTrip;  ///< Its mean within about 2 voxels,
  double wideTrip;  ///< and within about 12.
  double floor;     ///< In voxels.
  double mismatch;  ///< In voxels, where no edge has a match or an image has no data.
  double distrust;  ///< Two runs that were held stiff agree whether right or not, so the sum is divided by their trust
                    ///< to this power.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("near_trip", nearTrip);
    visit("wide_trip", wideTrip);
    visit("floor", floor);
    visit("mismatch", mismatch);
    visit("distrust", distrust);
  }
};

struct ErrorBound {
  Volume map;   ///< In the moving image's physical units.
  double mean;  ///< Over the tissue that both images show.
};

/// The bound on `grid` for `forward`, an estimate for `problem`. `backward` is one for the images in swapped roles,
/// made with `trust`.
ErrorBound BoundError(const Problem& problem, const Estimate& forward, const Estimate& backward, double trust,
                      const Geometry& grid, const BoundConstants& constants);

struct MeasureErrorSigns {
  const float* fixed;
  const float* warped;
  FieldView forward;
  Placement there;  ///< From the voxels of one field to those of the other.
  FieldView backward;
  Placement back;
  Float3 spacing;
  Float3 ratios;  ///< The finest spacing in voxels of each axis.
  float* trips;
  float* matches;  ///< The squared cosine between the two gradients, which fades to 0 where they are faint or missing.

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    constexpr float kFaint = 0.003F;
    const Int3 voxel = ToInt3(index);
    const Int3& size = forward.size;
    const std::int32_t offset = DenseOffset(voxel, size);
    const Float3 far = there(ToFloat3(voxel) + forward.At(offset));
    trips[offset] = Length(Scaled(back(far + backward.Interpolate(far).value) - ToFloat3(voxel), spacing));
    const Float3 f = Scaled(GradientAt(fixed, voxel, size), ratios);
    const Float3 w = Scaled(GradientAt(warped, voxel, size), ratios);
    matches[offset] = Dot(f, w) * Dot(f, w) / ((Dot(f, f) + kFaint * kFaint) * (Dot(w, w) + kFaint * kFaint));
  }
};

struct AddUpErrorSigns {
  Extended nearTrips;
  Extended wideTrips;
  Extended matches;
  std::array<float, 4> weights;  ///< Those of `BoundConstants`, for physical units.
  Int3 size;
  float* bounds;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const float mismatch = 1 - matches(voxel);
    bounds[DenseOffset(ToInt3(voxel), size)] =
        weights[0] * nearTrips(voxel) + weights[1] * wideTrips(voxel) + weights[2] + weights[3] * mismatch * mismatch;
  }
};

struct SumBounds {
  using Result = Mean;

  const float* fixed;
  const float* warped;
  Int3 size;
  Extended bounds;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    if (const std::int32_t offset = DenseOffset(ToInt3(voxel), size); IsSharedTissue(fixed[offset], warped[offset])) {
      result.Merge({bounds(voxel), 1});
    }
  }
};

}  // namespace cudafilters
