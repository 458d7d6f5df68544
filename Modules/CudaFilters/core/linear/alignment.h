#pragma once

#include <functional>

#include "core/linear/constants.h"
#include "core/report/records.h"
#include "core/similarity/resident_pair.h"

namespace cudafilters {

/// What the linear stage is to find, and by which measures.
struct LinearPlan {
  TransformModel model;
  bool deforms;   ///< A deformation follows, so the verdict is more lenient.
  Metric coarse;  ///< For the tournament.
  Metric fine;    ///< For the levels after it.
  /// If set, the tournament's best poses compete again by this measure. Where it finds structure, it chooses the pose,
  /// and `detail` takes the place of `fine`.
  std::optional<Metric> structure;
  Metric detail;
  std::optional<Metric> witness;  ///< If set, the result is doubtful where this measure would clearly move it.
  std::vector<Affine> hints;      ///< Further transforms to compete by structure.
  Affine initial;
  bool search;
  int iterations;
  LinearConstants constants;
};

struct LinearResult {
  Affine transform;
  Affine unstretched;  ///< The best rigid transform, if poses competed by structure. Otherwise the same.
  bool keptStart = true;
  Verdict verdict;
  std::vector<PlanStep> steps;
  std::vector<StageRecord> stages;
  Geometry region;  ///< The part of the fixed grid that shows something.
  Geometry movingRegion;
};

/// Takes the name of a phase, the share of the stage that is done, and whether the phase has ended.
using PhaseObserver = std::function<void(const char* phase, double fraction, bool ended)>;

/// Searches for the pose, refines it, and judges it.
LinearResult AlignLinearly(const Executor& executor, const ResidentPair& pair, const LinearPlan& plan,
                           const PhaseObserver& observe);

}  // namespace cudafilters
