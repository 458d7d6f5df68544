#include "core/deformable/delivery.h"

#include "core/deformable/inverse.h"
#include "core/deformable/quality.h"

namespace cudafilters {
namespace {

TransformChain StoredInverse(const Executor& executor, Field& inverse, const DeliverySettings& settings) {
  Sharpen(executor, inverse);
  if (settings.unfolds) {
    Unfold(executor, inverse, settings.mostVoxels);
  }
  return OnHost(executor, RoundToChain(executor, inverse, settings.image));
}

Delivery DeliverOnHost(const Executor& executor, Field& field, const Volume& fixed, const DeliverySettings& settings) {
  Context context;
  context.backend = Backend::Host;
  context.threads = executor.host().threads;
  context.cancelled = [&] {
    executor.ThrowIfCancelled();
    return false;
  };
  const Executor host(context);
  Field fieldThere(host, field.grid);
  std::exchange(field, {}).values.CopyTo(fieldThere.values.data());
  Volume fixedThere(host, fixed.geometry);
  fixed.voxels.CopyTo(fixedThere.voxels.data());
  return Deliver(host, fieldThere, fixedThere, settings);
}

}  // namespace

Delivery Deliver(const Executor& executor, Field& field, const Volume& fixed, const DeliverySettings& settings) {
  constexpr std::size_t kMostBytes = 25;  // For each padded voxel: two fields, and the marks for rounding.
  const Padding padding(executor, field);
  if (settings.frugal && executor.backend() != Backend::Host &&
      !Fits(executor, kMostBytes * padding.grid.Voxels() - field.values.bytes())) {
    return DeliverOnHost(executor, field, fixed, settings);
  }
  field = Padded(executor, field, padding);
  if (settings.unfolds) {
    Unfold(executor, field, settings.mostVoxels);
  }
  Delivery delivery;
  if (settings.stores) {
    delivery.resident = RoundToChain(executor, field, settings.image);
    delivery.forward = OnHost(executor, delivery.resident);
    delivery.resident = settings.frugal ? delivery.forward : delivery.resident;
  }
  Field inverse = Invert(executor, field).field;
  if (!settings.frugal) {
    delivery.inverse = StoredInverse(executor, inverse, settings);
  }
  delivery.summary = MeasureQuality(executor, fixed, settings.image.spacing, field, inverse);
  delivery.summary.grid = delivery.summary.inverseGrid = padding.grid;
  if (settings.frugal) {
    field = {};
    delivery.inverse = StoredInverse(executor, inverse, settings);
  }
  return delivery;
}

}  // namespace cudafilters
