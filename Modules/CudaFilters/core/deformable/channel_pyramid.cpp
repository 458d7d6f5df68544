#include "core/deformable/channel_pyramid.h"

#include "core/convolution/pyramid.h"
#include "core/resampling/resident_resample.h"

namespace cudafilters {

Scales::Scales(const Geometry& part, double finest) : region(part), cells{finest} {
  constexpr double kFewestAcross = 16;
  while (LongestSide(region) / (2 * cells.front()) >= kFewestAcross) {
    cells.insert(cells.begin(), 2 * cells.front());
  }
}

ChannelPyramid::ChannelPyramid(const Executor& executor, const ResidentPair& pair, const Scales& scales,
                               const Affine& linear, Metric measure, double share)
    : metric(measure), weight(share) {
  const auto [fixedMap, movingMap] = IntensityMaps(pair, MeasureFor(metric).traits().intensities);
  fixed = GaussianPyramid(executor, Regrid(executor, pair.fixed.ToVolume(fixedMap), scales.region), scales.cells);
  const double magnification = std::pow(std::abs(Determinant(linear.linear)), 1.0 / scales.region.dimension);
  std::vector<double> cells = scales.cells;
  for (double& cell : cells) {
    cell *= magnification;
  }
  moving = GaussianPyramid(executor, pair.moving.ToVolume(movingMap), cells);
}

}  // namespace cudafilters
