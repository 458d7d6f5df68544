#include "core/deformable/channel_pyramid.h"

#include "core/convolution/pyramid.h"
#include "core/deformable/shading.h"
#include "core/resampling/volumes.h"

namespace cudafilters {

double MeanSpacing(const Geometry& grid) {
  double product = 1;
  double axes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    product *= grid.size[axis] > 1 ? grid.spacing[axis] : 1;
    axes += grid.size[axis] > 1 ? 1 : 0;
  }
  return std::pow(product, 1 / axes);
}

std::pair<Volume, Volume> ChannelPyramid::At(const Executor& executor, const Scales& scales, double cell) const {
  const std::size_t level = scales.LevelAt(cell);
  return {Coarsen(executor, fixed[level], cell), Coarsen(executor, moving[level], kMovingCell * cell * magnification)};
}

Scales::Scales(const Geometry& part, double finest) : region(part), cells{finest} {
  constexpr double kFewestAcross = 16;
  while (LongestSide(region) / (2 * cells.front()) >= kFewestAcross) {
    cells.insert(cells.begin(), 2 * cells.front());
  }
}

double Scales::CellAt(double across) const {
  const Vec3 sides = SidesOf(region);
  return CellSizeFor(sides, std::pow(across, sides[0] * sides[1] * sides[2] > 0 ? 3 : 2));
}

std::size_t Scales::LevelAt(double cell) const {
  return std::find_if(cells.begin(), cells.end() - 1, [&](double own) { return own <= cell; }) - cells.begin();
}

ChannelPyramid::ChannelPyramid(const Executor& executor, const ResidentPair& pair, const Scales& scales,
                               const Affine& linear, Metric measure, double share, const std::array<bool, 2>& cts,
                               bool backwards)
    : weight(share), terms{{measure, 1}}, magnification(Magnification(linear, scales.region.dimension)) {
  const MeasureTraits traits = MeasureFor(measure).traits();
  auto [fixedMap, movingMap] = IntensityMaps(pair, traits.local ? Intensities::OwnRange : traits.intensities);
  if (traits.local) {
    fixedMap = cts[0] ? CtWindows() : fixedMap;
    movingMap = cts[1] ? CtWindows() : movingMap;
  }
  const auto volumeOf = [&, maps = std::pair(fixedMap, movingMap)](bool second) {
    return second ? pair.moving.ToVolume(maps.second) : pair.fixed.ToVolume(maps.first);
  };
  Volume fixedVolume = Regrid(executor, volumeOf(backwards), scales.region);
  Volume movingVolume = volumeOf(!backwards);
  if (traits.local && !(cts[0] && cts[1])) {
    MatchShading(executor, fixedVolume, movingVolume, linear, magnification);
  }
  fixed = GaussianPyramid(executor, std::move(fixedVolume), scales.cells);
  std::vector<double> cells = scales.cells;
  const bool finestIsBlurred = fixed.back().geometry.size != scales.region.size;
  for (double& cell : cells) {
    cell *= magnification * (&cell != &cells.back() || finestIsBlurred ? kMovingCell : 1);
  }
  moving = GaussianPyramid(executor, std::move(movingVolume), cells);
}

}  // namespace cudafilters
