#pragma once

#include <cmath>
#include <string>

#include "core/base/error.h"
#include "core/base/stopwatch.h"

namespace cudafilters {

/// Estimates the time that a long job has left, from its rate since construction.
class Pace {
 public:
  /// `start` is the share that an earlier run has done.
  explicit Pace(double start = 0) : start_(start) {}

  /// `stage`, and once there is a rate to go by, the time left.
  std::string Tell(const std::string& stage, double fraction) {
    seconds_ += stopwatch_.Lap();
    if (fraction <= start_) {
      return stage;
    }
    const double left = seconds_ * (1 - fraction) / (fraction - start_);
    const auto [unit, name] = left < 100    ? std::pair(1, " s")
                              : left < 6000 ? std::pair(60, " min")
                                            : std::pair(3600, " h");
    return Concat(stage, ", about ", std::lround(left / unit), name, " left");
  }

 private:
  double start_;
  double seconds_ = 0;
  Stopwatch stopwatch_;
};

}  // namespace cudafilters
