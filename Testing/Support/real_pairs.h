#pragma once

#include <fstream>
#include <sstream>

#include "Testing/Support/shell.h"
#include "Testing/Support/warps.h"
#include "core/resampling/transform_points.h"
#include "io/image_reader.h"
#include "io/point_file.h"

namespace cudafilters {

/// A scan under CUDAFILTERS_DATA, as floats. With `cell`, its voxels are no smaller than that.
inline TestImage RealScan(const std::string& name, double cell = 0) {
  const io::Image image = io::ReadImage({DataPath(name)});
  Index3 size = image.geometry.size;
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = std::llround(static_cast<double>(size[axis]) / std::max(cell / image.geometry.spacing[axis], 1.0));
  }
  TestImage scan{image.geometry.Resized(size), std::vector<float>(Product(size))};
  Resample(image.view(), MutableViewOf(scan.voxels.data(), scan.geometry), {});
  return scan;
}

/// A row of pairs/pairs.tsv: two scans, with the labels or the landmarks that their authors gave them.
struct RealPair {
  static std::vector<RealPair> All() {
    std::ifstream table(DataPath("pairs/pairs.tsv"));
    std::vector<RealPair> pairs;
    std::string line;
    for (std::getline(table, line); std::getline(table, line);) {
      RealPair& pair = pairs.emplace_back();
      std::istringstream(line) >> pair.name >> pair.kind >> pair.fixed >> pair.moving >> pair.fixedTruth >>
          pair.movingTruth >> pair.truthType;
    }
    return pairs;
  }

  static io::Image Read(const std::string& file) { return io::ReadImage({DataPath("pairs/" + file)}); }
  static std::vector<Vec3> Points(const std::string& file) { return io::ReadPoints(DataPath("pairs/" + file)).points; }
  bool HasLabels() const { return truthType == "labels"; }

  /// The mean Dice, or the mean distance between landmarks.
  double Score(const TransformChain& chain, const Context& context = {}) const {
    if (HasLabels()) {
      return MeanDice(Read(fixedTruth).view(), Read(movingTruth).view(), chain, context);
    }
    return Distances(TransformPoints(chain, Points(fixedTruth), context), Points(movingTruth)).mean;
  }

  std::string name;
  std::string kind;
  std::string fixed;
  std::string moving;
  std::string fixedTruth;
  std::string movingTruth;
  std::string truthType;
};

}  // namespace cudafilters
