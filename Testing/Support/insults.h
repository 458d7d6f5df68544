#pragma once

#include <optional>

#include "Testing/Support/warps.h"
#include "core/registration/registration.h"

// What ordinary unclean scans suffer from, done to clean ones whose alignment is known.

namespace cudafilters {

enum class Insult { Shading, Wedges, Cylinder, Stripping, Mask };
inline std::vector<std::string> NamesOf(Insult /*tag*/) {
  return {"shading", "wedges", "cylinder", "stripping", "mask"};
}

/// Two aligned scans that are 0 in air, and a motion between them.
class InsultedPair {
 public:
  /// `warped` adds a smooth deformation to the motion of the moving scan's header.
  InsultedPair(TestImage fixed, TestImage moving, bool warped, unsigned seed);

  /// `strength` is from 0 to 1. At 1, shading fades one scan 36-fold; wedges cut a quarter off each, through noisy air;
  /// the cylinder keeps 60% of the body's width; and stripping and the mask keep the inner 70% of the body.
  void Add(Insult insult, double strength);

  ImagePair images() const;
  /// Fixed points of tissue that both scans still show.
  std::vector<Vec3> Points() const;
  /// Where they truly go.
  std::vector<Vec3> Truth(const std::vector<Vec3>& points) const;
  /// The mean distance between two lists of moving points, in voxels of the fixed scan.
  double VoxelsApart(const std::vector<Vec3>& a, const std::vector<Vec3>& b) const;

 private:
  /// Blanks the voxels of one scan that are not `kept`, which takes a point in units of the body's half widths.
  template <class Kept>
  void Keep(TestImage& scan, const Kept& kept);

  Random random_;
  TestImage fixed_;
  TestImage moving_;
  std::optional<TestImage> mask_;
  std::optional<Waves> waves_;
  Affine motion_;
  Affine toBody_;
  std::vector<Vec3> points_;
};

}  // namespace cudafilters
