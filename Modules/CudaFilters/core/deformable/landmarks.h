#pragma once

#include "core/deformable/stage.h"

namespace cudafilters {

/// The distance beyond which a landmark is taken to be wrongly paired, given how far each lies from its partner and the
/// `RadiusOf` the image.
double StrayLimit(std::vector<double> misses, double radius);

/// The RMS distance of a grid's points from its centre.
double RadiusOf(const Geometry& grid);

struct GuideConstants {
  double firstReach = 0.35;  ///< Of the landmarks before the search, in radii of the region,
  double lastReach = 0.2;    ///< and after each stage.
  double slack = 3;          ///< A miss of fewer voxels may be the landmark's own, and is followed only in part.
  double labels = 0.5;       ///< The weight of guiding labels, beside the scans' 1.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("first_reach", firstReach);
    visit("last_reach", lastReach);
    visit("slack", slack);
    visit("labels", labels);
  }
};

/// Bends the field and its trend onto the landmarks, by Gaussians whose width is `reach` radii of the region. Strays
/// are passed over. `landmarks` has to outlive the stage.
std::unique_ptr<Stage> MakeLandmarkPull(const std::vector<Landmark>& landmarks, const GuideConstants& constants,
                                        double reach);

struct SampleDisplacement {
  FieldView field;
  Float3* points;  ///< Indices, which become their displacements.

  CUDAFILTERS_HD void operator()(std::int64_t i) const { points[i] = field.Interpolate(points[i]).value; }
};

struct AddGaussians {
  /// Both are in widths of a Gaussian, along the field's axes and from its first voxel.
  struct Gaussian {
    Float3 centre;
    Float3 height;
  };

  const Gaussian* gaussians;
  int count;
  Float3 voxel;  ///< Its sides in widths.
  MutableFieldView field;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    constexpr float kFarthest = 4;
    const Float3 at = Scaled(ToFloat3(index), voxel);
    Float3 sum;
    for (int i = 0; i < count; ++i) {
      const Float3 offset = at - gaussians[i].centre;
      if (const float square = Dot(offset, offset); square < kFarthest * kFarthest) {
        sum = sum + std::exp(-0.5F * square) * gaussians[i].height;
      }
    }
    field.Set(ToInt3(index), field.At(ToInt3(index)) + Float3{sum.x / voxel.x, sum.y / voxel.y, sum.z / voxel.z});
  }
};

}  // namespace cudafilters
