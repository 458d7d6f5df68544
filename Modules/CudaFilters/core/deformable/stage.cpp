#include "core/deformable/stage.h"

#include "core/base/stopwatch.h"

namespace cudafilters {

Field Estimate::FieldOn(const Executor& executor, const Geometry& grid) const {
  return field ? Regrid(executor, *field, grid) : ZeroField(executor, grid);
}

void Problem::DropFinestLevel() {
  if (scales.cells.size() == 1) {
    return;
  }
  scales.cells.pop_back();
  for (ChannelPyramid& channel : channels) {
    channel.fixed.pop_back();
    channel.moving.pop_back();
  }
}

void Problem::RunLevel(const LevelPart& part, const Forces& forces, double usual,
                       const std::function<void(double)>& iterate) {
  constexpr int kIterationsPerLook = 10;
  Stopwatch stopwatch;
  StageRecord record;
  record.transform = model;
  record.metric = channels.front().terms.front().metric;
  record.cell = scales.cells[part.level];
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
    const double ofLevel = (static_cast<double>(part.piece) + done) / static_cast<double>(part.pieces);
    progress((1 + 3 * ofLevel) / std::pow(4, scales.cells.size() - part.level));
  }
  const std::size_t looks = record.costs.size();
  constexpr double kSettled = 1e-3;
  record.converged = looks > 1 && std::abs(record.costs[looks - 1] - record.costs[looks - 2]) <=
                                      kSettled * std::abs(record.costs.back());
  record.seconds = stopwatch.Lap();
  records.push_back(std::move(record));
}

}  // namespace cudafilters
