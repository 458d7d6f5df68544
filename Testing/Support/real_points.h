#pragma once

#include <filesystem>
#include <sstream>

#include "Testing/Support/point_scenes.h"
#include "Testing/Support/shell.h"
#include "core/resampling/transform_points.h"
#include "io/point_file.h"

// The cases on real points that both the tests and the benchmark run.

namespace cudafilters {

/// Whether the data are there, and this build reads surface files.
inline bool HasRealSurfaces() {
  return std::filesystem::exists(DataPath("bunny")) &&
         std::filesystem::exists(std::filesystem::path(CommandPath()).parent_path() / "libcudafilters_surfaces.so");
}

struct PointCase {
  Points fixed;
  Points moving;
  Affine truth;     ///< Fixed to moving.
  Points measured;  ///< Where the error is taken, in the fixed frame.

  AlignmentResult Run(const AlignmentSettings& settings, const Context& context) const {
    return Align(ViewOf(fixed), ViewOf(moving), settings, context);
  }
  double ErrorOf(const AlignmentResult& result) const { return MeanDistance(measured, result.linear, truth); }
};

/// A scan such as "045" onto scan 000, in metres, with the pose that bun.conf gives it.
inline PointCase Bunny(const std::string& scan) {
  const std::string name = "bun" + scan + ".ply";
  const std::string poses = ReadText(DataPath("bunny/bun.conf"));
  std::istringstream row(poses.substr(poses.find(name) + name.size()));
  Vec3 shift;
  Vec3 axis;
  double scalar = 0;
  row >> shift[0] >> shift[1] >> shift[2] >> axis[0] >> axis[1] >> axis[2] >> scalar;
  const Affine toWorld{Transposed(QuaternionRotation(axis, scalar)), shift};
  const Points moving = io::ReadPoints(DataPath("bunny/" + name)).points;
  return {io::ReadPoints(DataPath("bunny/bun000.ply")).points, moving, Inverse(toWorld), Mapped(moving, toWorld)};
}

inline Points Liver() {
  return io::ReadPoints(DataPath("surfaces/liver.vtk")).points;
}

/// The liver in any pose, with a third cut away, 30% outliers and 0.5 mm of noise.
inline PointCase ClutteredLiver(Random& random, const Points& liver) {
  const Affine truth = random.Pose(random.Uniform(30, 180), 60, MeanOf(liver));
  const auto move = [&](const Vec3& p) { return truth(p) + NormalNoise(random, {{0.5, 0.5, 0.5}}); };
  return {liver, Mapped(CutAndCluttered(random, liver), move), truth, liver};
}

/// 50 points with 1 mm of noise from the fifth of the liver around a random vertex, 10 mm and 10° off.
inline PointCase LiverPatch(Random& random, const Points& liver) {
  const Vec3 centre = Shuffled(random, liver).front();
  Points patch = Shuffled(random, Least(liver, liver.size() / 5, [&](const Vec3& p) { return Norm(p - centre); }));
  patch.resize(50);
  const Affine truth = random.Pose(10, 10, MeanOf(patch));
  return {liver,
          Mapped(patch,
                 [&](const Vec3& p) {
                   return truth(p) + NormalNoise(random, {{1, 1, 1}});
                 }),
          truth, patch};
}

/// Exhale is fixed, and inhale is moving.
class Lung {
 public:
  AlignmentResult Run(AlignmentSettings settings, const Context& context) const {
    settings.transform = TransformModel::Deformable;
    Random random(1);
    const Points moving = Shuffled(random, Read("inhale_keypoints"));
    return Align(ViewOf(exhale_), ViewOf(moving), settings, context);
  }
  /// The mean distance of the aligned inhale landmarks from the exhale ones, in millimetres.
  static double ErrorOf(const AlignmentResult& result) {
    return MeanDistance(TransformPoints(result.inverse, Read("inhale_landmarks")), Read("exhale_landmarks"));
  }
  /// The same in the other direction, in the larger inhale lung.
  static double ErrorInMovingFrame(const AlignmentResult& result) {
    return MeanDistance(TransformPoints(result.transform, Read("exhale_landmarks")), Read("inhale_landmarks"));
  }

 private:
  static Points Read(const std::string& name) {
    return Mapped(io::ReadPoints(DataPath("lung/" + name + ".csv")).points, Affine{Diagonal({{1.75, 1.25, 1.75}}), {}});
  }

  Points exhale_ = Read("exhale_keypoints");
};

}  // namespace cudafilters
