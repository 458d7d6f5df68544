#pragma once

#include <optional>
#include <utility>

#include "core/base/context.h"
#include "core/points/point_set.h"
#include "core/pose/model.h"
#include "core/report/phases.h"
#include "core/report/verdict.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters {

/// EM-ICP shares each point of one set among the points of the other. Softassign also limits what a point may receive.
enum class AlignmentMethod { EmIcp, Softassign };
inline std::vector<std::string> NamesOf(AlignmentMethod /*tag*/) {
  return {"em-icp", "softassign"};
}

constexpr const char* kPointModels = "rigid|similarity|affine|deformable";

/// The model called `text`. Throws `InputError`, which `source` opens, unless it is one of `kPointModels`.
TransformModel ParsePointModel(const std::string& text, const std::string& source);

/// Mahalanobis uses the covariances in the two views. If neither has any, they are estimated from neighbours.
enum class PointDistance { Euclidean, Mahalanobis };
inline std::vector<std::string> NamesOf(PointDistance /*tag*/) {
  return {"euclidean", "mahalanobis"};
}

/// Lengths are in the points' unit, and a length of 0 is chosen from the data.
struct AlignmentSettings {
  AlignmentMethod method = AlignmentMethod::EmIcp;
  TransformModel transform = TransformModel::Rigid;  ///< One of `kPointModels`.
  PointDistance distance = PointDistance::Euclidean;
  /// Where to start, fixed to moving. The result keeps any scale or shear in it that the model cannot change.
  Affine initial;
  /// Whether starts all over the space of poses are tried too. One replaces `initial` only if it ends clearly better.
  bool search = true;
  std::vector<Affine> moreStarts;  ///< Tried side by side with `initial`, with or without the search.
  /// Point i of one set is point i of the other. The transform is solved for directly, with no method and no start.
  bool paired = false;
  int neighbours = kDefaultNeighbours;  ///< For estimated covariances.
  double initialScale = 0;              ///< The width of the correspondences at which annealing starts,
  double finalScale = 0;                ///< and below which it does not go.
  double stiffness = 1;                 ///< Of a deformation, relative to the default. More is smoother.
};

/// What the verdict rests on. Documentation/points.md defines each figure and gives its limit.
struct AlignmentEvidence {
  double relativeResidual = 0;
  double coherence = 0;
  double rivalRatio = 0;
  double rivalDistance = 0;
  double distortion = 1;
  double leastJacobian = 1;
  double play = 0;
};

using AlignmentVerdict = BasicVerdict<AlignmentEvidence>;

struct PointSetSummary {
  std::string name;
  std::int64_t count = 0;
  Vec3 centre;
  double radius = 0;       ///< The median distance from the centre.
  double spacing = 0;      ///< The median distance from a point to its nearest neighbour.
  double inlierShare = 0;  ///< Of its points, those within `inlierDistance` of the other set once aligned.
};

struct PairResidual {
  Vec3 fixed;
  Vec3 moving;
  double residual = 0;  ///< How far apart the two lie once aligned.
};

struct AlignmentResult {
  TransformChain transform;  ///< Fixed points to moving points. Fields are in host memory, which the chain owns.
  TransformChain inverse;    ///< Moving points to fixed points: apply it to align the moving set.
  Affine linear;             ///< `transform` without its deformation.
  Vec3 centre;               ///< Of the fixed set, about which the report states the motion.
  int dimension = 3;

  double residual = 0;     ///< The root mean square distance from an inlier to its nearest point, or to its pair.
  double inlierShare = 0;  ///< The larger of the two sets' shares.
  double inlierDistance = 0;
  std::vector<PairResidual> pairs;  ///< Empty unless the points are paired.
  double finalScale = 0;            ///< Where annealing ended.
  AlignmentVerdict verdict;
  bool keptStart = true;  ///< False if the result does not descend from `settings.initial`.
  int starts = 0;
  int iterations = 0;

  AlignmentSettings settings;
  PointSetSummary fixed;
  PointSetSummary moving;
  Backend backend = Backend::Host;
  std::string device;
  PhaseSeconds seconds;
};

/// Finds the transform that carries the fixed points onto the moving ones. The same input gives the same bits on the
/// same back end and machine.
AlignmentResult Align(const PointSetView& fixed, const PointSetView& moving, const AlignmentSettings& settings = {},
                      const Context& context = {});

constexpr int kAlignmentReportVersion = 1;

/// The text of report.json. Documentation/points.md describes its fields.
std::string ReportJson(const AlignmentResult& result);

/// The verdict as one sentence.
std::string Describe(const AlignmentVerdict& verdict);

}  // namespace cudafilters
