#pragma once

#include <optional>

#include "cli/exit_status.h"
#include "core/points/alignment.h"
#include "io/transform_file.h"

namespace cudafilters::cli {

struct AlignOptions {
  std::string fixed;
  std::string moving;
  std::optional<std::int64_t> fixedLabel;  ///< Of a label map, whose surface is by default that of all its labels.
  std::optional<std::int64_t> movingLabel;
  std::vector<std::string> points;  ///< In the moving space, to be carried along.
  std::optional<std::string> fixedCovariance;
  std::optional<std::string> movingCovariance;
  std::optional<PointDistance> distance;  ///< By default Mahalanobis if there is a covariance, and otherwise Euclidean.
  std::string initial = "search";         ///< "search", "none", or a transform file.
  bool byName = true;                     ///< Whether paired points go by their labels, where those match.
  std::string output;
  AlignmentSettings settings;
  Backend backend = Backend::Auto;
};

ExitStatus RunAlign(const AlignOptions& options);

struct TransformPointsOptions {
  std::string input;
  std::vector<io::TransformFile> transforms;  ///< The first acts first.
  std::string output;
  Backend backend = Backend::Auto;
};

ExitStatus RunTransformPoints(const TransformPointsOptions& options);

/// What each query's distance is measured to.
enum class DistanceTarget { Distribution, Nearest, All };
inline std::vector<std::string> NamesOf(DistanceTarget /*tag*/) {
  return {"distribution", "nearest", "all"};
}

struct MahalanobisOptions {
  std::string query;
  std::string reference;
  std::optional<std::string> mask;
  std::optional<std::string> covariance;
  double regularization = 0;
  DistanceTarget target = DistanceTarget::Distribution;
  std::optional<int> neighbours;
  std::string output;
  Backend backend = Backend::Auto;
};

ExitStatus RunMahalanobis(const MahalanobisOptions& options);

}  // namespace cudafilters::cli
