#include "core/deformable/problem.h"

#include "core/base/stopwatch.h"
#include "core/deformable/deformation.h"

namespace cudafilters {

void Problem::RunLevel(std::size_t level, const Forces& forces, double usual,
                       const std::function<void(double)>& iterate) {
  constexpr int kIterationsPerLook = 10;
  Stopwatch stopwatch;
  StageRecord record{
      settings.transform, channels.front().metric, scales.cells[level], forces.grid().Voxels(), 1, 0, {}, false};
  const auto iterations = static_cast<int>(std::ceil(usual * settings.iterations / RegistrationSettings{}.iterations));
  for (int iteration = 0; iteration < iterations; ++iteration) {
    executor.ThrowIfCancelled();
    const double done = static_cast<double>(iteration) / iterations;
    iterate(done);
    if (iteration % kIterationsPerLook == 0 || iteration + 1 == iterations) {
      record.costs.push_back(forces.Cost());
    }
    if (reportsProgress) {
      // A level takes about four times as long as the one before.
      const double share = (1 + 3 * done) / std::pow(4, scales.cells.size() - level);
      executor.Progress(kLinearShare + (0.95 - kLinearShare) * share, "deform");
    }
  }
  const std::size_t looks = record.costs.size();
  constexpr double kSettled = 1e-3;
  record.converged = looks > 1 && std::abs(record.costs[looks - 1] - record.costs[looks - 2]) <=
                                      kSettled * std::abs(record.costs.back());
  record.seconds = stopwatch.Lap();
  stages.push_back(std::move(record));
}

}  // namespace cudafilters
