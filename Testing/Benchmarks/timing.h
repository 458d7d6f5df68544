#pragma once

#include <functional>

#include "Testing/Benchmarks/table.h"
#include "core/base/stopwatch.h"

namespace cudafilters {

/// The median time of `work` over `rounds`, after one to warm up. A round calls it `repeats` times and then `wait`.
inline double Milliseconds(
    int rounds, const std::function<void()>& work, int repeats = 1, const std::function<void()>& wait = [] {}) {
  std::vector<double> times;
  for (int round = 0; round <= rounds; ++round) {
    Stopwatch stopwatch;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      work();
    }
    wait();
    times.push_back(1000 * stopwatch.Lap() / repeats);
  }
  return Median({times.begin() + 1, times.end()});
}

}  // namespace cudafilters
