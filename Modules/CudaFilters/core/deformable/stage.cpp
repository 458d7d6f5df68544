#include "core/deformable/stage.h"

#include "core/base/stopwatch.h"

namespace cudafilters {

void Problem::RunLevel(std::size_t level, const Forces& forces, double usual,
                       const std::function<void(double)>& iterate) {
  constexpr int kIterationsPerLook = 10;
  Stopwatch stopwatch;
  StageRecord record;
  record.transform = model;
  record.metric = channels.front().metric;
  record.cell = scales.cells[level];
  record.samples = forces.grid().Voxels();
  record.candidates = 1;
  const auto iterations = static_cast<int>(std::ceil(usual * effort));
  for (int iteration = 0; iteration < iterations; ++iteration) {
    executor.ThrowIfCancelled();
    const double done = static_cast<double>(iteration) / iterations;
    iterate(done);
    if (iteration % kIterationsPerLook == 0 || iteration + 1 == iterations) {
      record.costs.push_back(forces.Cost());
    }
    // A level takes about four times as long as the one before.
    progress((1 + 3 * done) / std::pow(4, scales.cells.size() - level));
  }
  const std::size_t looks = record.costs.size();
  constexpr double kSettled = 1e-3;
  record.converged = looks > 1 && std::abs(record.costs[looks - 1] - record.costs[looks - 2]) <=
                                      kSettled * std::abs(record.costs.back());
  record.seconds = stopwatch.Lap();
  records.push_back(std::move(record));
}

}  // namespace cudafilters
