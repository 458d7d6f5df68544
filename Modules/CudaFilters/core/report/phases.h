#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/stopwatch.h"

namespace cudafilters {

/// The wall time of each phase of a call, in order.
using PhaseSeconds = std::vector<std::pair<std::string, double>>;

/// Times phases that follow each other, from its construction on. It does not wait for an executor.
class PhaseTimer {
 public:
  /// A phase that comes again keeps its place, and adds to its time.
  void Finish(const std::string& phase) {
    const auto known = std::find_if(seconds_.begin(), seconds_.end(), [&](auto& one) { return one.first == phase; });
    (known != seconds_.end() ? *known : seconds_.emplace_back(phase, 0)).second += stopwatch_.Lap();
  }
  const PhaseSeconds& seconds() const { return seconds_; }

 private:
  Stopwatch stopwatch_;
  PhaseSeconds seconds_;
};

}  // namespace cudafilters
