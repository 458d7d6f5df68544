#include "core/motion/by_volume.h"

#include <map>

#include "core/base/launch.h"
#include "core/image/resident_image.h"
#include "core/motion/each_volume.h"
#include "core/motion/voxel_kernels.h"

namespace cudafilters {

void SeriesTransform::Append(const TransformChain& next) {
  for (TransformChain& chain : chains_) {
    chain = chain.Then(next);
  }
}

void SeriesTransform::Append(const std::vector<Affine>& poses, bool inverted, const std::string& subject) {
  if (static_cast<std::int64_t>(poses.size()) != volumes_) {
    throw InputError(Concat(subject, " holds ", poses.size(), " separate transforms but the image has ", volumes_,
                            volumes_ == 1 ? " volume" : " volumes", "; give one transform, or one for each volume."));
  }
  chains_.resize(poses.size(), TransformChain(chains_.front()));
  for (std::size_t volume = 0; volume < poses.size(); ++volume) {
    if (!IsInvertible(poses[volume])) {
      throw InputError(Concat(subject, " is singular or not finite for volume ", volume, "; correct that transform."));
    }
    chains_[volume] = chains_[volume].Then(inverted ? Inverse(poses[volume]) : poses[volume]);
  }
}

void ResampleByVolume(const SeriesView& input, const MutableSeriesView& output,
                      const std::vector<TransformChain>& chains, ResampleSettings settings, const Context& context) {
  if (static_cast<std::int64_t>(chains.size()) != input.volumes || output.volumes != input.volumes) {
    throw InputError(Concat("There are ", chains.size(), " transforms and ", output.volumes, " outputs for ",
                            input.volumes, " volumes; give one of each for each volume."));
  }
  const auto count = static_cast<double>(input.volumes);
  JobCost cost{(chains.front().IsLinear() ? 2e-8 : 1e-7) * count * ValuesIn(output.first), 1e-4 * count};
  cost.With(input.first).With(output.first).busBytes *= count;
  for (const TransformStep& step : chains.front().steps()) {
    cost.With(step.field);
  }
  const Context settled = Settle(context, cost);
  const Executor executor(settled);
  std::map<const void*, ResidentImage> fields;
  const auto resident = [&](ImageView field) {
    const auto bytes = static_cast<std::size_t>(ValuesIn(field)) * SizeOf(field.pixels.type);
    if (executor.backend() == Backend::Cuda && (fields.count(field.pixels.data) > 0 || Fits(executor, 2 * bytes))) {
      field.pixels =
          fields.try_emplace(field.pixels.data, executor, field, "The transform's field").first->second.pixels();
      field.location = Location::Device;
    }
    return field;
  };
  std::size_t volume = 0;
  ForEachVolume(input, output, settled, [&](const auto& from, const auto& to, const Context& part) {
    settings.transform = {};
    for (const TransformStep& step : chains[volume++].steps()) {
      using Kind = TransformStep::Kind;
      settings.transform = settings.transform.Then(
          step.kind == Kind::Linear         ? step.affine
          : step.kind == Kind::Displacement ? TransformChain::Displacement(resident(step.field))
          : step.kind == Kind::BSpline      ? TransformChain::BSpline(step.field, step.splineOrder)
                                            : TransformChain::LegacyBSpline(step.field, step.affine));
    }
    executor.Wait();
    Resample(from, to, settings, part);
  });
}

void AverageVolumes(const SeriesView& series, const MutableImageView& mean, const Context& context) {
  if (series.first.location != mean.location || series.first.geometry.size != mean.geometry.size) {
    throw InputError("The mean differs from its series in size or in its kind of memory; give it the same.");
  }
  Context where = context;
  where.backend = mean.location == Location::Host ? Backend::Host : Backend::Cuda;
  const Executor executor(where);
  const std::int64_t step = series.stride * static_cast<std::int64_t>(SizeOf(series.first.pixels.type));
  ForEachVoxel(executor, mean.geometry.size,
               motion::AverageVoxel{series.first.pixels, step, series.volumes, mean.pixels});
  executor.Wait();
}

}  // namespace cudafilters
