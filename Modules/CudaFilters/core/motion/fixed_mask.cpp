#include "core/motion/fixed_mask.h"

#include "core/base/launch.h"
#include "core/image/intensity_map.h"
#include "core/motion/fixed_mask_kernels.h"
#include "core/motion/resident_series.h"
#include "core/motion/series_pyramid.h"
#include "core/motion/voxel_kernels.h"

namespace cudafilters::motion {
namespace {

// The commonest of some sorted values, and how often it occurs.
std::pair<double, std::ptrdiff_t> Mode(const std::vector<double>& sorted) {
  std::pair<double, std::ptrdiff_t> mode{0, 0};
  for (auto run = sorted.begin(); run != sorted.end();) {
    const auto end = std::upper_bound(run, sorted.end(), *run);
    mode = end - run > mode.second ? std::pair(*run, end - run) : mode;
    run = end;
  }
  return mode;
}

// Whether any two volumes in a row show the same detail.
bool ShareDetail(const Executor& executor, const std::vector<Pixels>& volumes, const std::uint8_t* states,
                 const Index3& size) {
  constexpr std::int64_t kStepsAcross = 48;
  constexpr double kLeastCorrelation = 0.3;
  const std::int64_t step = std::max<std::int64_t>(*std::max_element(size.begin(), size.end()) / kStepsAcross, 1);
  return std::adjacent_find(volumes.begin(), volumes.end(), [&](const Pixels& first, const Pixels& second) {
           const SumCurvatures::Result sums =
               ReduceVoxels(executor, size, SumCurvatures{{first, second}, states, size, step});
           return sums.both > kLeastCorrelation * std::sqrt(sums.first * sums.second);
         }) != volumes.end();
}

}  // namespace

FixedMask::FixedMask(const Executor& executor, const SeriesView& series) {
  constexpr std::int64_t kMostLookedAt = 8;
  constexpr std::int64_t kFewestBlank = DrawVoxels::kPerVolume / 50;
  constexpr double kBright = 0.1;  // Of the range.
  constexpr double kLeastBrightRim = 0.1;
  constexpr double kLeastSteady = 0.9;
  const Geometry& grid = series.first.geometry;
  constexpr std::int64_t kMostVoxels = 1 << 26;  // Of all that are looked at, unless those are only two.
  const std::int64_t count =
      std::min(series.volumes, std::clamp<std::int64_t>(kMostVoxels / grid.Voxels(), 2, kMostLookedAt));
  if (count < 2) {
    return;
  }
  const ResidentSeries some(executor, {series.first, count, (series.volumes - 1) / (count - 1) * series.stride},
                            "The series");
  std::vector<Pixels> shown;
  std::vector<double> values;  // Of the first that shows something.
  const std::vector<std::vector<double>> drawn =
      DrawFromEach(executor, Buffer<Pixels>(executor, some.volumes), grid.size);
  for (std::int64_t volume = 0; volume < count; ++volume) {
    if (!drawn[volume].empty() && drawn[volume].front() < drawn[volume].back()) {
      shown.push_back(some.volumes[volume]);
      values = values.empty() ? drawn[volume] : values;
    }
  }
  const auto [blank, blanks] = Mode(values);
  values.erase(std::remove(values.begin(), values.end(), blank), values.end());
  if (shown.size() < 2 || blanks < kFewestBlank) {
    return;
  }
  const IntensityRange range = RobustRange(values, {values.front(), values.back()});
  const Buffer<Pixels> volumes(executor, shown);
  states_ = Buffer<std::uint8_t>(executor, grid.Voxels());
  ForEachVoxel(executor, grid.size,
               ClassifyVoxel{volumes.data(), static_cast<int>(shown.size()), blank,
                             kBright * Union(range, {blank, blank}).Width(), grid.size, states_.data()});
  const CountRim::Result rim = ReduceVoxels(executor, grid.size, CountRim{states_.data(), grid.size});
  if (rim.bright > kLeastBrightRim * rim.all && rim.steady > kLeastSteady * rim.bright &&
      ShareDetail(executor, shown, states_.data(), grid.size)) {
    view_ = ViewOn<const void>(executor, states_.data(), PixelType::UInt8, grid);
  }
}

}  // namespace cudafilters::motion
