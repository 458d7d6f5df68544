#include "core/itk_v4/resident.h"

namespace cudafilters::metrics {
namespace {

bool Holds(const Upload& upload, const MetricImage& source) {
  return source.version != 0 && upload.version == source.version && upload.data == source.view.pixels.data;
}

}  // namespace

Grid GridOf(const Geometry& geometry, const std::optional<Mat3>& physicalToIndex) {
  Grid grid(geometry);
  grid.toIndex = physicalToIndex.value_or(grid.toIndex);
  return grid;
}

Points PointsOf(const Geometry& domain) {
  Points points{{}, domain.size, domain.Voxels()};
  points.locator.origin = domain.origin;
  points.locator.toPhysical = domain.direction * Diagonal(domain.spacing);
  points.locator.start = ToVec3(domain.start);
  points.locator.pointsAreIndices = true;
  return points;
}

Points PointsOf(const Geometry& domain, Pixels list, std::int64_t count) {
  constexpr std::int64_t kWidth = 128;
  Points points = PointsOf(domain);
  points.shape = {kWidth, DivideUp(count, kWidth), 1};
  points.count = count;
  list.strides = {list.strides[0], kWidth * list.strides[0], 0};
  points.locator.points = list;
  return points;
}

Points Through(const ResidentChain& chain, Points points) {
  points.locator.steps = chain.view().steps;
  points.locator.stepCount = chain.view().count;
  return points;
}

Signature& Signature::operator<<(double number) {
  numbers_.push_back(number);
  return *this;
}

Signature& Signature::operator<<(const Affine& map) {
  for (const Vec3& row : {map.linear[0], map.linear[1], map.linear[2], map.offset}) {
    *this << row[0] << row[1] << row[2];
  }
  return *this;
}

Signature& Signature::operator<<(const Geometry& geometry) {
  return *this << Affine{geometry.direction, geometry.origin}
               << Affine{{{geometry.spacing, ToVec3(geometry.size), ToVec3(geometry.start)}}, {}};
}

Signature& Signature::operator<<(const TransformChain& chain) {
  for (const TransformStep& step : chain.steps()) {
    *this << step.affine << (step.kind == TransformStep::Kind::Linear ? 0 : kInvalid);
  }
  return *this;
}

Upload::Upload(const Executor& executor, const MetricImage& source, const std::string& role, double number)
    : data(source.view.pixels.data),
      version(source.version),
      serial(number),
      image(executor, source.view, role),
      grid(GridOf(source.view.geometry, source.physicalToIndex)) {}

void Uploads::Begin(const MetricInputs& inputs) {
  uploads_.remove_if([&](const Upload& upload) {
    return !Holds(upload, inputs.fixed) && !Holds(upload, inputs.moving) &&
           !(inputs.fixedMask && Holds(upload, inputs.fixedMask->image)) &&
           !(inputs.movingMask && Holds(upload, inputs.movingMask->image)) &&
           !(inputs.samples && Holds(upload, *inputs.samples));
  });
}

Upload& Uploads::Of(const MetricImage& source, const std::string& role) {
  for (Upload& upload : uploads_) {
    if (Holds(upload, source)) {
      return upload;
    }
  }
  return uploads_.emplace_back(executor_, source, role, ++count_);
}

Mask Uploads::Of(const std::optional<MetricMask>& mask, const std::string& role, Signature& signature) {
  if (!mask) {
    signature << 0;
    return {};
  }
  const Upload& upload = Of(mask->image, role);
  signature << upload.serial << mask->toImage << mask->value.value_or(0) << (mask->value ? 1 : 0);
  return {upload.image.pixels(), upload.grid, mask->toImage, static_cast<double>(mask->value.value_or(0)),
          mask->value.has_value()};
}

}  // namespace cudafilters::metrics
