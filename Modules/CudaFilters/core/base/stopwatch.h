#pragma once

#include <chrono>
#include <utility>

namespace cudafilters {

class Stopwatch {
 public:
  /// Seconds since the last lap, or since construction.
  double Lap() {
    const Clock::time_point before = std::exchange(last_, Clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

}  // namespace cudafilters
