// Corrects the motion of a generated head that nods and slides, and prints each volume's parameters and the error
// against the poses that are known.

#include <iostream>

#include "Examples/head_phantom.h"
#include "core/motion/motion_report.h"

int main() try {
  using namespace cudafilters;
  constexpr int kVolumes = 6;
  const Geometry grid = CentredGrid({64, 72, 56}, {{3, 3, 3}});
  std::vector<Affine> poses;
  std::vector<float> voxels;
  for (int volume = 0; volume < kVolumes; ++volume) {
    poses.push_back({Rotation({{1, 0, 0}}, 0.02 * std::sin(volume)), {{0, 0, 0.4 * volume}}});
    const std::vector<float> head = HeadPhantom(grid, Contrast::T2, Inverse(poses.back()));
    voxels.insert(voxels.end(), head.begin(), head.end());
  }

  StabilizeSettings settings;
  settings.referenceVolume = 0;
  std::vector<float> corrected(voxels.size());
  const StabilizeResult result = Stabilize(SeriesOf(ViewOf(voxels.data(), grid), kVolumes), settings,
                                           SeriesOf(MutableViewOf(corrected.data(), grid), kVolumes));

  const Vec3 forehead{{0, -80, 30}};
  double error = 0;
  for (int volume = 0; volume < kVolumes; ++volume) {
    error = std::max(error, Norm(result.volumes[volume].transform(forehead) - poses[volume](forehead)));
  }
  std::cout << MotionTable(result) << Describe(result) << " The largest error at the forehead is " << error << " mm.\n";
  return result.Doubtful() || error > 0.1 ? EXIT_FAILURE : EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
