#pragma once

#include "core/deformable/stage.h"
#include "core/deformable/voxels.h"

namespace cudafilters {

/// The weights with which signs of error add up to a distance that holds 9 in 10 errors. The *trip* is how far from its
/// start a point ends, after the result and then an independent registration in the other direction. The *drift* is how
/// far it moves if the registration goes on from the result, less stiffly.
struct BoundConstants {
  double nearTrip;  ///< Its mean within about a voxel,
  double wideTrip;  ///< and within about 12.
  double drift;     ///< Its mean within about 2 voxels.
  double floor;     ///< In voxels.
  double mismatch;  ///< In voxels, where no edge has a match. Where an image has no data it counts four times.
  double distrust;  ///< Two runs that were held stiff agree whether right or not, so the sum is divided by their trust
                    ///< to this power.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("near_trip", nearTrip);
    visit("wide_trip", wideTrip);
    visit("drift", drift);
    visit("floor", floor);
    visit("mismatch", mismatch);
    visit("distrust", distrust);
  }
};

struct ErrorBound {
  Volume map;   ///< In the moving image's physical units.
  double mean;  ///< Over the tissue that both images show.
};

/// The runs that a result is compared with.
struct Witnesses {
  Estimate backward;   ///< For the images in swapped roles,
  double trust;        ///< with this trust.
  Estimate further{};  ///< The result after going on less stiffly. A linear result has none.
};

/// The bound on `grid` for `forward`, an estimate for `problem`.
ErrorBound BoundError(const Problem& problem, const Estimate& forward, const Witnesses& witnesses, const Geometry& grid,
                      const BoundConstants& constants);

struct MeasureErrorSigns {
  const float* fixed;
  const float* warped;
  FieldView forward;
  FieldView further;
  Placement there;  ///< From the voxels of one field to those of the other.
  FieldView backward;
  Placement back;
  Float3 spacing;
  Float3 ratios;  ///< The finest spacing in voxels of each axis.
  float* trips;
  float* drifts;
  float* matches;  ///< The squared cosine between the two gradients, which fades to 0 where they are faint. It is -1
                   ///< where an image has no data.

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    constexpr float kFaint = 0.003F;
    const Int3 voxel = ToInt3(index);
    const Int3& size = forward.size;
    const std::int32_t offset = DenseOffset(voxel, size);
    const Float3 far = there(ToFloat3(voxel) + forward.At(offset));
    trips[offset] = Length(Scaled(back(far + backward.Interpolate(far).value) - ToFloat3(voxel), spacing));
    drifts[offset] = Length(Scaled(further.At(offset) - forward.At(offset), spacing));
    const Float3 f = Scaled(GradientAt(fixed, voxel, size), ratios);
    const Float3 w = Scaled(GradientAt(warped, voxel, size), ratios);
    matches[offset] = std::isnan(fixed[offset] + warped[offset])
                          ? -1
                          : Dot(f, w) * Dot(f, w) / ((Dot(f, f) + kFaint * kFaint) * (Dot(w, w) + kFaint * kFaint));
  }
};

struct AddUpErrorSigns {
  Extended nearTrips;
  Extended wideTrips;
  Extended drifts;
  Extended matches;
  std::array<float, 5> weights;  ///< Those of `BoundConstants`, for physical units.
  Int3 size;
  float* bounds;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const float mismatch = 1 - matches(voxel);
    bounds[DenseOffset(ToInt3(voxel), size)] = weights[0] * nearTrips(voxel) + weights[1] * wideTrips(voxel) +
                                               weights[2] * drifts(voxel) + weights[3] +
                                               weights[4] * mismatch * mismatch;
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
