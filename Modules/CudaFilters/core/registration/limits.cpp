#include "core/registration/limits.h"

#include "core/registration/plan.h"

namespace cudafilters {

void ValidateChannels(const ImagePair& images, const RegistrationSettings& settings) {
  if (!images.channels.empty() && !Deforms(settings.transform)) {
    throw InputError(Concat("A ", settings.transform,
                            " transform has no use for further channels; choose bspline or deformable, or give none."));
  }
  if (images.channels.size() >= kMostChannels) {
    throw InputError(
        Concat("There are ", images.channels.size() + 1, " channels; give at most ", kMostChannels, " in all."));
  }
  for (std::size_t index = 0; index < images.channels.size(); ++index) {
    const Channel& channel = images.channels[index];
    if (!(channel.weight > 0) || !std::isfinite(channel.weight)) {
      throw InputError(Concat("Channel ", index + 2, " has the weight ", channel.weight, "; give one above zero."));
    }
    for (const ImageView* image : {&channel.fixed, &channel.moving}) {
      const std::string subject = Describe(Concat("An image of channel ", index + 2), *image);
      Validate(image->geometry, subject);
      if (image->geometry.dimension != images.fixed.geometry.dimension) {
        throw InputError(Concat(subject, " is ", image->geometry.dimension, "D but the fixed image is ",
                                images.fixed.geometry.dimension, "D; give images of one dimension."));
      }
    }
  }
}

std::size_t DeformationBytes(const ImagePair& images, const RegistrationSettings& settings) {
  // A float copy of an image, and the buffers in which it is cropped or coarsened.
  constexpr double kBytesToPrepare = 12;
  constexpr double kBytesOfPyramids = 10;
  const auto bytesOf = [](const std::optional<ImageView>& image, double extra) {
    return image ? static_cast<double>(image->geometry.Voxels()) * (SizeOf(image->pixels.type) + extra) : 0;
  };
  double bytes = 0;
  std::vector<Channel> channels = images.channels;
  channels.push_back({images.fixed, images.moving});
  if (images.guideLabels) {
    channels.push_back(*images.guideLabels);
  }
  for (const Channel& channel : channels) {
    bytes += bytesOf(channel.fixed, kBytesToPrepare) + bytesOf(channel.moving, kBytesToPrepare) +
             bytesOf(images.fixedMask, 0) + bytesOf(images.movingMask, 0);
  }
  const DeformationPlan plan = PlanDeformation(images, settings, images.fixed.geometry, settings.initial, {});
  // The descriptors of a level, and those of the poses that compete on the judged level.
  constexpr double kBytesToDescribe = 60;
  constexpr double kMostJudgedVoxels = 5e5;
  constexpr double kJudgedPoses = 7;
  const double described = MeasureFor(settings.metric).traits().searches
                               ? plan.scales.FinestVoxels()
                               : std::min(plan.scales.FinestVoxels(), kMostDescribedVoxels);
  bytes += kBytesToDescribe * described * static_cast<double>(channels.size() + 1);
  double most = kBytesToDescribe * kJudgedPoses *
                std::min(static_cast<double>(images.fixed.geometry.Voxels()), kMostJudgedVoxels);
  for (const std::unique_ptr<Stage>& stage : plan.stages) {
    most = std::max(most, stage->Bytes(plan.scales, channels.size()));
  }
  return static_cast<std::size_t>(bytes + most + plan.scales.FinestVoxels() * kBytesOfPyramids * channels.size());
}

void RequireRoomToDeform(const Executor& executor, const ImagePair& images, const RegistrationSettings& settings) {
  Validate(images.fixed.geometry, Describe("The fixed image", images.fixed));
  Validate(images.moving.geometry, Describe("The moving image", images.moving));
  const std::size_t needed = DeformationBytes(images, settings);
  if (Fits(executor, needed)) {
    return;
  }
  std::string cure = "crop or shrink the images";
  for (const double larger : {16.0, 8.0, 4.0, 3.0, 2.0, 1.5}) {
    RegistrationSettings smoother = settings;
    smoother.smoothness = larger;
    if (larger > settings.smoothness && Fits(executor, DeformationBytes(images, smoother))) {
      cure = Concat("raise the smoothness to ", larger);
    }
  }
  throw OutOfDeviceMemory(Concat("The registration needs up to ", DivideUp(static_cast<std::int64_t>(needed), 1000000),
                                 " MB of GPU memory, which is more than is free; ", cure,
                                 ", or choose the host back end."));
}

}  // namespace cudafilters
