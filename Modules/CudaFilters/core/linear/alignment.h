#pragma once

#include <functional>

#include "core/report/records.h"
#include "core/similarity/resident_pair.h"

namespace cudafilters {

/// What the linear stage is to find, and by which measures.
struct LinearPlan {
  TransformModel model;
  bool deforms;   ///< A deformation follows, so the verdict is more lenient.
  Metric coarse;  ///< For the tournament.
  Metric fine;
  Affine initial;
  bool search;
  int iterations;
};

struct LinearResult {
  Affine transform;
  bool keptStart = true;
  Verdict verdict;
  std::vector<StageRecord> stages;
  Geometry region;  ///< The part of the fixed grid that shows something.
};

/// Takes the name of a phase, the share of the stage that is done, and whether the phase has ended.
using PhaseObserver = std::function<void(const char* phase, double fraction, bool ended)>;

/// Searches for the pose, refines it, and judges it.
LinearResult AlignLinearly(const Executor& executor, const ResidentPair& pair, const LinearPlan& plan,
                           const PhaseObserver& observe);

}  // namespace cudafilters
