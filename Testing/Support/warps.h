#pragma once

#include "Testing/Support/scenes.h"
#include "core/resampling/resample.h"

namespace cudafilters {

/// A smooth, seeded deformation with a closed form: a sum of plane waves.
class Waves {
 public:
  /// Wavelengths are from `wavelength` to twice that, and the RMS displacement is `size`.
  Waves(Random& random, double wavelength, double size, int dimension = 3);

  Vec3 operator()(const Vec3& point) const;
  /// The points that go to `points`.
  std::vector<Vec3> Origins(std::vector<Vec3> points) const;
  /// The determinant of the Jacobian.
  double Expansion(const Vec3& point) const;
  /// The deformation as a displacement field on `grid`.
  TransformChain Sampled(const Geometry& grid) const;

 private:
  struct Wave {
    Vec3 frequency;
    double phase;
    Vec3 amplitude;
  };

  std::vector<Wave> waves_;
};

/// A second scan of a deformed subject: at each point it shows what `image` has where `waves` send that point. A smooth
/// field scales it by about 1 ± `bias`, and the noise has `noise` times the mean of the image's bright voxels as its
/// standard deviation.
TestImage Rescan(const ImageView& image, const Waves& waves, double bias, double noise, Random& random);

/// The mean Dice coefficient of the labels that both maps have, once the moving ones are on the fixed grid by nearest
/// voxel.
double MeanDice(const ImageView& fixed, const ImageView& moving, const TransformChain& chain,
                const Context& context = {});

/// The physical points of every `step`th voxel that is brighter than the image's mean.
std::vector<Vec3> BrightPoints(const ImageView& image, std::int64_t step = 1);

struct Distances {
  Distances(const std::vector<Vec3>& a, const std::vector<Vec3>& b);

  double mean = 0;
  double percentile95 = 0;
  double largest = 0;
};

}  // namespace cudafilters
