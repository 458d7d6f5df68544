#include "core/itk_v4/middle.h"

#include "core/base/launch.h"
#include "core/itk_v4/checks.h"
#include "core/itk_v4/forces.h"
#include "core/itk_v4/middle_loops.h"

namespace cudafilters::metrics {

MiddlePair::MiddlePair(const Executor& executor, const SynPair& pair)
    : executor_(executor), type_(pair.images[0].view.pixels.type) {
  for (int side = 0; side < 2; ++side) {
    const ImageView& image = pair.images[side].view;
    CheckMetricImage(image, kImageRoles[side], pair.images[0].view.geometry.dimension);
    if (image.pixels.type != type_ || (pair.masks[side] && pair.masks[side]->view.pixels.type != PixelType::UInt8)) {
      throw InputError("The images do not suit SyN; give two of one type, and masks of unsigned char.");
    }
    sides_[side].image.emplace(executor, pair.images[side], kImageRoles[side], 0);
    if (pair.masks[side]) {
      sides_[side].mask.emplace(executor, *pair.masks[side], kMaskRoles[side], 0);
    }
  }
}

void MiddlePair::Warp(int side, const SynField& inverse, const ResidentChain& chain) {
  Side& own = sides_[side];
  const Geometry& grid = inverse.grid();
  WayFromMiddle way{PointsOf(grid), inverse.vectors(), chain.view(), own.image->grid};
  Resize(executor_, own.warped, grid.Voxels() * SizeOf(type_));
  const auto warp = [&](auto zero) {
    using T = decltype(zero);
    const ResidentImage& image = own.image->image;
    ForEachVoxel(
        executor_, grid.size,
        WarpToMiddle<T>{way, static_cast<const T*>(image.pixels().data),
                        Lattice(image.geometry(), image.pixels().strides), reinterpret_cast<T*>(own.warped.data())});
  };
  type_ == PixelType::Float32 ? warp(0.0F) : warp(0.0);
  if (own.mask) {
    const Pixels& pixels = own.mask->image.pixels();
    way.image = own.mask->grid;
    own.warpedMask = std::make_shared<Buffer<std::uint8_t>>(executor_, grid.Voxels());
    ForEachVoxel(
        executor_, grid.size,
        WarpMaskToMiddle{way, static_cast<const std::uint8_t*>(pixels.data), pixels.strides, own.warpedMask->data()});
  }
}

template <class T>
MattesRanges MiddlePair::Gate(int side, const Index3& size) {
  const auto image = [&](int of) { return reinterpret_cast<const T*>(sides_[of].warped.data()); };
  const auto mask = [&](int role) { return masksOfMetric_[role] ? masksOfMetric_[role]->data() : nullptr; };
  Resize(executor_, gated_, Product(size) * sizeof(T));
  const auto found = ReduceVoxels(
      executor_, size,
      GateMiddle<T>{size, image(side), image(1 - side), mask(0), mask(1), reinterpret_cast<T*>(gated_.data())});
  return {{found.fixed.low, found.fixed.high}, {found.moving.low, found.moving.high}};
}

MetricResult MiddlePair::FindForces(int side, ImageMetricSettings settings, SynField& forces) {
  using Kind = ImageMetricSettings::Kind;
  // ITK never takes a mask away from its metric. So an image without one has what the last call left in its role.
  for (int role = 0; role < 2; ++role) {
    if (const SharedMask& mask = sides_[(side + role) % 2].warpedMask) {
      masksOfMetric_[role] = mask;
    }
  }
  const Geometry& grid = forces.grid();
  const bool isFloat = type_ == PixelType::Float32;
  settings.ranges = isFloat ? Gate<float>(side, grid.size) : Gate<double>(side, grid.size);
  if (settings.kind == Kind::Mattes && !(settings.ranges.fixed.Width() > 0 && settings.ranges.moving.Width() > 0)) {
    throw InputError(
        "An image has no contrast within the virtual domain and its mask, so mutual information is undefined; start "
        "from a transform under which the images overlap.");
  }
  CheckMetricSettings(settings);

  const Pairs pairs{PointsOf(grid), {sides_[side].warped.data(), isFloat}, {gated_.data(), isFloat}};
  Measure measure;
  if (settings.kind == Kind::Mattes) {
    FindMattesRows(executor_, pairs, settings, rows_);
    measure = MeasureMattes(executor_, pairs, settings, rows_, true);
    if (measure.result.validPoints == 0) {
      throw InputError("The two masks share no voxel; start from a transform under which they overlap.");
    }
  } else if (settings.kind == Kind::MeanSquares) {
    measure = MeasureMeanSquares(executor_, pairs);
  } else if (settings.kind == Kind::NeighborhoodCorrelation) {
    const Windows windows{pairs.fixed, pairs.moving, grid.size, settings.radius, EpsilonOf(settings)};
    measure = MeasureNeighborhoods(executor_, pairs, windows, Grid(grid), factors_);
  } else {
    throw InputError("Correlation has no forces for a field; choose another metric.");
  }

  const Pixels pixels{sides_[1 - side].warped.data(), type_, DenseStrides(grid.size)};
  Upload moving(executor_, {{pixels, grid, LocationOf(executor_)}}, kImageRoles[1 - side], 0);
  const MetricDerivative derivative{MetricDerivative::Form::Forces, {}, false};
  StoreForcesOnGrid({executor_, grid, pairs.points, moving, settings.gradientFilter, derivative}, measure,
                    forces.vectors());
  return std::move(measure.result);
}

}  // namespace cudafilters::metrics
