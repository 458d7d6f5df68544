#pragma once

#include <string>
#include <vector>

#include "core/base/stopwatch.h"

namespace cudafilters {

/// The wall time of each phase of a call, in order.
using PhaseSeconds = std::vector<std::pair<std::string, double>>;

/// Times phases that follow each other, from its construction on. It does not wait for an executor.
class PhaseTimer {
 public:
  void Finish(const std::string& phase) { seconds_.emplace_back(phase, stopwatch_.Lap()); }
  const PhaseSeconds& seconds() const { return seconds_; }

 private:
  Stopwatch stopwatch_;
  PhaseSeconds seconds_;
};

}  // namespace cudafilters
