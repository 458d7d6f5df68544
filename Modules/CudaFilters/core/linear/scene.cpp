#include "core/linear/scene.h"

#include "core/convolution/pyramid.h"
#include "core/resampling/volumes.h"

namespace cudafilters {
namespace {

// An image with its intensities mapped onto 0 to 1.
struct Scan {
  Scan(const Executor& executor, const MaskedImage& source, const IntensityMap& map)
      : subject(source.image().subject()),
        volume(source.ToVolume(map)),
        content(FindContent(executor, volume, source.statistics())) {
    if (content.Dimension() < 2) {
      throw InputError(subject +
                       " has usable voxels along one line only; give an image or a mask that covers an area.");
    }
  }

  double FinestSpacing() const {
    double finest = std::numeric_limits<double>::infinity();
    for (int axis = 0; axis < 3; ++axis) {
      finest = content.sides[axis] > 0 ? std::min(finest, volume.geometry.spacing[axis]) : finest;
    }
    return finest;
  }

  std::string subject;
  Volume volume;
  Content content;
};

// Right-handed axes, as columns: z is normal to the box's two longest sides, and on the side of `up`.
Mat3 AxesOf(const Content& content, const Vec3& up) {
  const auto& sides = content.sides.entries;
  const auto thinnest = static_cast<int>(std::min_element(sides.begin(), sides.end()) - sides.begin());
  const Vec3 x = Normalized(Column(content.box.linear, (thinnest + 1) % 3));
  Vec3 z = Normalized(Cross(x, Column(content.box.linear, (thinnest + 2) % 3)));
  z = Dot(z, up) < 0 ? -1 * z : z;
  return Transposed({{x, Cross(z, x), z}});
}

// Two slices can only meet if one's plane is laid on the other's, so a pose is turned and shifted until it does that.
Affine Flattened(Affine pose) {
  const Vec3 up{{0, 0, 1}};
  const Vec3 normal = Normalized(Cross(Column(pose.linear, 0), Column(pose.linear, 1)));
  const Vec3 facing = normal[2] < 0 ? -1 * normal : normal;
  if (const Vec3 hinge = Cross(facing, up); Norm(hinge) > 1e-12) {
    pose.linear = Rotation(hinge, std::atan2(Norm(hinge), facing[2])) * pose.linear;
  }
  pose.offset[2] = 0;
  return pose;
}

// From a level on which the probe is a few thousand voxels, down to the finest that both images resolve.
std::vector<double> CellSizes(const Scan& probe, const Scan& target) {
  constexpr double kCoarsestCells = 4096;
  constexpr double kMostAcross = 36;
  constexpr double kMostVoxels = 1 << 25;
  constexpr double kLargestRatio = 2.2;
  double finest = std::max(probe.FinestSpacing(), target.FinestSpacing());
  for (const Geometry* grid : {&probe.volume.geometry, &target.volume.geometry}) {
    while (static_cast<double>(LevelGeometry(*grid, finest).Voxels()) > kMostVoxels) {
      finest *= 1.25;
    }
  }
  const Vec3& sides = probe.content.sides;
  const double longest = std::max({sides[0], sides[1], sides[2]});
  const double coarsest = std::max({CellSizeFor(sides, kCoarsestCells), longest / kMostAcross, finest});
  const int steps = std::max(static_cast<int>(std::ceil(std::log(coarsest / finest) / std::log(kLargestRatio))),
                             static_cast<int>(Scene::kJudgedLevel));
  std::vector<double> cells;
  for (int step = steps; step >= 0; --step) {
    cells.push_back(finest * std::pow(coarsest / finest, static_cast<double>(step) / steps));
  }
  // The judged level serves many poses with few samples, so it cannot also be the last.
  cells.resize(std::max(cells.size(), Scene::kJudgedLevel + 2), finest);
  return cells;
}

Samples SampleContent(const Executor& executor, const Volume& volume, const Content& content, const Affine& frame,
                      double wanted) {
  constexpr double kLeastFill = 1.0 / 32;
  const Affine box = volume.geometry.PhysicalToIndex() * content.box;
  const double cell = CellSizeFor(content.sides, wanted / std::max(content.fill, kLeastFill));
  SampleLattice lattice{box({{-1, -1, -1}}), box({{1, 1, 1}}), {}, true};
  for (int axis = 0; axis < 3; ++axis) {
    const auto last = static_cast<double>(volume.geometry.size[axis] - 1);
    lattice.first[axis] = std::clamp(lattice.first[axis], 0.0, last);
    lattice.last[axis] = std::clamp(lattice.last[axis], 0.0, last);
    lattice.cells[axis] = std::max<std::int64_t>(std::llround(content.sides[axis] / cell), 1);
  }
  return {executor, volume, lattice, Inverse(frame) * volume.geometry.IndexToPhysical()};
}

}  // namespace

Scene::Scene(const Executor& executor, const ResidentPair& pair, const MeasureTraits& traits, const Affine& initial) {
  const auto [fixedMap, movingMap] = IntensityMaps(pair, traits.intensities);
  costUnit = traits.intensities == Intensities::SharedRange ? fixedMap.range.Width() * fixedMap.range.Width() : 1;
  Scan probeScan(executor, pair.fixed, fixedMap);
  Scan targetScan(executor, pair.moving, movingMap);
  fixedRegion = ContentGrid(probeScan.volume.geometry, probeScan.content);
  movingRegion = ContentGrid(targetScan.volume.geometry, targetScan.content);
  const int extraDimensions = probeScan.content.Dimension() - targetScan.content.Dimension();
  swapped = extraDimensions != 0 ? extraDimensions > 0 : targetScan.content.Size() < 0.6 * probeScan.content.Size();
  if (swapped) {
    std::swap(probeScan, targetScan);
  }
  probe = probeScan.content;
  target = targetScan.content;
  planar = target.Dimension() == 2;
  unit = Norm(probe.sides) / std::sqrt(12.0);

  const Affine probeToTarget = swapped ? Inverse(initial) : initial;
  const Mat3 probeAxes = AxesOf(probe, {{0, 0, 1}});
  probeFrame = {unit * probeAxes, probe.centre};
  targetFrame = {unit * AxesOf(target, probeToTarget.linear * Column(probeAxes, 2)), target.centre};
  probeBox = Inverse(probeFrame) * probe.box;
  targetBox = Inverse(targetFrame) * target.box;
  start = ToPose(initial);

  const std::vector<double> cells = CellSizes(probeScan, targetScan);
  const std::vector<Volume> probes = GaussianPyramid(executor, std::move(probeScan.volume), cells);
  std::vector<Volume> targets = GaussianPyramid(executor, std::move(targetScan.volume), cells);
  executor.ThrowIfCancelled();

  constexpr double kSearchSamples = 512;
  constexpr double kFewestSamples = 2048;
  constexpr double kMostSamples = 1 << 19;
  searchSamples = SampleContent(executor, probes.front(), probe, probeFrame, kSearchSamples);
  for (std::size_t level = 0; level < cells.size(); ++level) {
    const double voxels = probe.fill * probe.Size() / std::pow(cells[level], probe.Dimension());
    const double budget =
        level + 1 == cells.size() ? kMostSamples : std::min(kFewestSamples * std::pow(5, level), kMostSamples / 4);
    const double wanted = std::min(budget, std::max(4 * voxels, 8 * kFewestSamples));
    const int bins = static_cast<int>(std::clamp(std::sqrt(std::min(wanted, voxels) / 16), 14.0, 40.0));
    const Affine frameToIndex = targets[level].geometry.PhysicalToIndex() * targetFrame;
    // Smoothing narrows the range of a fine texture, and the bins have to follow it.
    const bool finest = level + 1 == cells.size();
    const IntensityRange probeRange = finest ? IntensityRange{} : Measure(executor, probes[level]).Range();
    const IntensityRange targetRange = finest ? IntensityRange{} : Measure(executor, targets[level]).Range();
    levels.push_back({cells[level] / unit, SampleContent(executor, probes[level], probe, probeFrame, wanted),
                      std::move(targets[level]), frameToIndex, probeRange, targetRange, bins});
    Level& added = levels.back();
    added.probe = Regrid(executor, probes[level], ContentGrid(probes[level].geometry, probe));
    added.indexToFrame = Inverse(probeFrame) * added.probe.geometry.IndexToPhysical();
  }
}

Affine Scene::ToPose(const Affine& transform) const {
  const Affine pose = Inverse(targetFrame) * (swapped ? Inverse(transform) : transform) * probeFrame;
  return planar ? Flattened(pose) : pose;
}

Affine Scene::ToTransform(const Affine& pose) const {
  const Affine probeToTarget = targetFrame * pose * Inverse(probeFrame);
  return swapped ? Inverse(probeToTarget) : probeToTarget;
}

double Scene::Distance(const Affine& a, const Affine& b) const {
  return RmsDistance(a, b, probeBox);
}

}  // namespace cudafilters
