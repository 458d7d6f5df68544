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
  // For each voxel of an image: its float copy, and the buffers in which that is cropped or coarsened.
  constexpr double kToPrepare = 8;
  // For each voxel of the finest level: a pyramid; a field; and two with their margins, of which one is being unfolded.
  constexpr double kOfPyramid = 5;
  constexpr double kToDeliver = 60;
  constexpr double kOfField = 12;
  // The descriptors of a level, and those of the poses that compete on the judged level.
  constexpr double kToDescribe = 60;
  constexpr double kMostJudgedVoxels = 5e5;
  constexpr double kJudgedPoses = 7;
  const auto bytesOf = [](const std::optional<ImageView>& image, double extra) {
    return image ? static_cast<double>(image->geometry.Voxels()) * (SizeOf(image->pixels.type) + extra) : 0;
  };
  const auto bytesOfPair = [&](const Channel& channel, double extra) {
    return bytesOf(channel.fixed, extra) + bytesOf(channel.moving, extra) + bytesOf(images.fixedMask, 0) +
           bytesOf(images.movingMask, 0);
  };
  std::vector<Channel> others = images.channels;
  if (images.guideLabels) {
    others.push_back(*images.guideLabels);
  }
  const auto channels = static_cast<double>(others.size() + 1);
  const double inputs = bytesOfPair({images.fixed, images.moving}, 0);
  double prepare = bytesOfPair({images.fixed, images.moving}, kToPrepare) - inputs;
  const double judge = prepare + kToDescribe * kJudgedPoses *
                                     std::min(static_cast<double>(images.fixed.geometry.Voxels()), kMostJudgedVoxels);
  for (const Channel& channel : others) {
    prepare = std::max(prepare, bytesOfPair(channel, kToPrepare));
  }

  const DeformationPlan plan = PlanDeformation(images, settings, images.fixed.geometry, settings.initial, {});
  const double voxels = plan.scales.FinestVoxels();
  const auto movingVoxels =
      static_cast<double>(LevelGeometry(images.moving.geometry, kMovingCell * plan.scales.cells.back()).Voxels());
  const double pyramids = kOfPyramid * (voxels + movingVoxels) * channels;
  // What is worked on in pieces is delivered on the host if need be.
  double stages = voxels > plan.mostVoxels && !settings.errorMap ? 0 : kToDeliver * voxels;
  for (const std::unique_ptr<Stage>& stage : plan.stages) {
    stages = std::max(stages, stage->Bytes(plan.scales, others.size() + 1));
  }
  const double described =
      std::min(voxels, MeasureFor(settings.metric).traits().searches ? plan.mostVoxels : kMostDescribedVoxels);
  const double work =
      std::max({prepare, stages, stages * described / voxels + kToDescribe * described * (channels + 1)});
  // Each run of an error map has pyramids of its own, and the earlier ones' fields stay.
  const double again = settings.errorMap ? pyramids + 2 * kOfField * voxels : 0;
  return static_cast<std::size_t>(inputs + std::max(judge, pyramids + work + again));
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
