#include "core/motion/stabilize.h"

#include "core/base/launch.h"
#include "core/image/backend_choice.h"
#include "core/image/fill.h"
#include "core/image/masked_image.h"
#include "core/motion/placement.h"
#include "core/motion/resident_series.h"
#include "core/motion/voxel_kernels.h"
#include "core/pose/motion_summary.h"
#include "core/resampling/resident_resample.h"

namespace cudafilters {
namespace motion {
namespace {

constexpr double kHeadRadius = 50;
constexpr std::int64_t kLeastWidth = 8;

template <class Data>
void ValidateView(const BasicImageView<Data>& view, const char* role, int dimension) {
  const std::string subject = Describe(role, view);
  Validate(view.geometry, subject);
  if (view.pixels.data == nullptr) {
    throw InputError(subject + " has no pixel buffer; allocate it first.");
  }
  if (view.pixels.components != 1) {
    throw InputError(Concat(subject, " has ", view.pixels.components, " components; give one of them."));
  }
  if (view.geometry.dimension != dimension) {
    throw InputError(Concat(subject, " is ", view.geometry.dimension, "D but the volumes of the series are ", dimension,
                            "D; give one of their dimension."));
  }
  if (view.geometry.Voxels() > VolumeView::kMaxVoxels) {
    throw InputError(Concat(subject, " has more than ", VolumeView::kMaxVoxels, " voxels in a volume; shrink it."));
  }
}

void ValidateInputs(const SeriesView& series, const StabilizeSettings& settings,
                    const std::optional<MutableSeriesView>& corrected) {
  const Geometry& grid = series.first.geometry;
  const std::string subject = Describe("The series", series.first);
  ValidateView(series.first, "The series", grid.dimension);
  if (series.volumes < 1 || series.volumes > kMostVolumes) {
    throw InputError(Concat(subject, " has ", series.volumes, " volumes; give from 1 to ", kMostVolumes, "."));
  }
  if (std::count_if(grid.size.begin(), grid.size.end(), [](std::int64_t size) { return size >= kLeastWidth; }) < 2) {
    throw InputError(
        Concat(subject, " is too small to align; give volumes of at least ", kLeastWidth, " voxels along two axes."));
  }
  if (const std::int64_t volume = settings.referenceVolume.value_or(0); volume < 0 || volume >= series.volumes) {
    throw InputError(
        Concat(subject, " has no volume ", volume, "; choose a reference from 0 to ", series.volumes - 1, "."));
  }
  if (settings.referenceImage) {
    ValidateView(*settings.referenceImage, "The reference image", grid.dimension);
  }
  if (!corrected) {
    return;
  }
  ValidateView(corrected->first, "The corrected series", grid.dimension);
  if (corrected->volumes != series.volumes) {
    throw InputError(Concat("The corrected series has ", corrected->volumes, " volumes and the input ", series.volumes,
                            "; give both the same number."));
  }
  if (settings.fill && !Holds(corrected->first.pixels.type, *settings.fill)) {
    throw InputError(Concat("The fill value ", *settings.fill,
                            " does not fit the corrected series' pixel type; choose a value that the type can hold."));
  }
}

Aligner ChooseReference(const Executor& executor, const SeriesView& series, const FixedMask& mask,
                        const std::optional<std::int64_t>& wanted, std::int64_t& chosen) {
  for (std::int64_t attempt = 0; attempt < (wanted ? 1 : series.volumes); ++attempt) {
    chosen = wanted.value_or(series.volumes / 2 + (attempt % 2 == 0 ? attempt / 2 : -(attempt + 1) / 2));
    if (Aligner aligner(executor, series[chosen], mask); aligner.usable()) {
      return aligner;
    }
    executor.ThrowIfCancelled();
  }
  const std::string subject = Describe("The series", series.first);
  throw InputError(wanted ? Concat(subject, " is blank in volume ", *wanted, "; choose another as the reference.")
                          : subject + " is blank in every volume; check that it is the right image.");
}

double Share(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<Fit> FitAll(const Executor& executor, const Aligner& aligner, const SeriesView& series) {
  const std::int64_t chunk = ChunkSize(executor, series.volumes, aligner.BytesPerVolume(series.first.pixels.type));
  std::vector<Fit> fits;
  for (std::int64_t begin = 0; begin < series.volumes; begin += chunk) {
    executor.Progress(0.5 * Share(begin, series.volumes), "align");
    const std::vector<Fit> part = aligner.Align(series.Part(begin, std::min(chunk, series.volumes - begin)));
    fits.insert(fits.end(), part.begin(), part.end());
  }
  return fits;
}

void PlaceAll(const Executor& executor, const Placer& placer, const SeriesView& series, const std::vector<Fit>& fits,
              StabilizeResult& result) {
  result.volumes.resize(series.volumes);
  for (std::int64_t volume = 0; volume < series.volumes; ++volume) {
    if (!placer.IsGood(fits[volume])) {
      executor.Progress(0.5 + 0.1 * Share(volume, series.volumes), "search");
    }
    static_cast<VolumePlacement&>(result.volumes[volume]) = volume == result.referenceVolume
                                                                ? VolumePlacement{{}, PoseSource::Reference, 1, {}}
                                                                : placer.Place(series[volume], fits[volume]);
  }
  const auto placed = [](const VolumeMotion& volume) { return volume.source != PoseSource::None; };
  Affine held = std::find_if(result.volumes.begin(), result.volumes.end(), placed)->transform;
  for (VolumeMotion& volume : result.volumes) {
    held = volume.transform = placed(volume) ? volume.transform : held;
  }
}

void SetParameters(StabilizeResult& result) {
  const Affine toVolume = result.referenceImage ? result.referenceImage->transform : Affine{};
  result.centre = Inverse(toVolume)(result.geometry.Centre());
  const VolumeMotion* before = &result.volumes.front();
  for (VolumeMotion& volume : result.volumes) {
    volume.transform = volume.transform * toVolume;
    const MotionSummary summary = SummarizeMotion(volume.transform, result.centre);
    volume.translation = summary.translation;
    volume.radians = kPi / 180 * summary.eulerDegrees;
    for (int axis = 0; axis < 3; ++axis) {
      volume.framewiseDisplacement +=
          std::abs(volume.translation[axis] - before->translation[axis]) +
          kHeadRadius * std::abs(std::remainder(volume.radians[axis] - before->radians[axis], 2 * kPi));
    }
    before = &volume;
  }
}

void Correct(const Executor& executor, const SeriesView& series, const StabilizeResult& result,
             const MutableSeriesView& corrected) {
  const Geometry& from = series.first.geometry;
  const Geometry& to = corrected.first.geometry;
  const PixelType stored = series.first.pixels.type;
  const PixelType wanted = corrected.first.pixels.type;
  // Float holds every 16-bit integer, and `Resample` is several times faster in it.
  const PixelType real = SizeOf(stored) <= 2 || stored == PixelType::Float32 ? PixelType::Float32 : PixelType::Float64;
  Buffer<std::byte> patched(executor, from.Voxels() * SizeOf(real));
  Buffer<std::byte> resampled(executor, to.Voxels() * SizeOf(real));
  const ResidentImage source(executor, ViewOn<const void>(executor, patched.data(), real, from), "The series");
  const ResidentOutput target(executor, ViewOn<void>(executor, resampled.data(), real, to), "The corrected series");

  const std::size_t bytes = from.Voxels() * (SizeOf(stored) + SizeOf(real)) + to.Voxels() * SizeOf(wanted);
  const std::int64_t chunk = ChunkSize(executor, series.volumes, bytes);
  for (std::int64_t begin = 0; begin < series.volumes; begin += chunk) {
    const std::int64_t count = std::min(chunk, series.volumes - begin);
    const ResidentSeries input(executor, series.Part(begin, count), "The series");
    const ResidentSeriesOutput output(executor, corrected.Part(begin, count), "The corrected series");
    for (std::int64_t i = 0; i < count; ++i) {
      executor.Progress(0.6 + 0.4 * Share(begin + i, series.volumes), "resample");
      const Affine& transform = result.volumes[begin + i].transform;
      ForEachVoxel(executor, from.size,
                   PatchVoxel{input.volumes[i], from.size, {patched.data(), real, DenseStrides(from.size)}});
      Resample(executor, source, target, {transform, result.interpolation, result.fill});
      ForEachVoxel(executor, to.size,
                   DeliverVoxel{{resampled.data(), real, DenseStrides(to.size)},
                                input.volumes[i],
                                from.size,
                                from.PhysicalToIndex() * transform * to.IndexToPhysical(),
                                wanted >= PixelType::Float32 ? kNaN : result.fill,
                                output.volumes[i]});
    }
    for (const ResidentOutput& stack : output.stacks) {
      stack.Deliver();
    }
  }
}

}  // namespace
}  // namespace motion

std::vector<std::int64_t> StabilizeResult::DoubtfulVolumes() const {
  std::vector<std::int64_t> doubtful;
  for (std::size_t volume = 0; volume < volumes.size(); ++volume) {
    if (!volumes[volume].doubts.empty()) {
      doubtful.push_back(static_cast<std::int64_t>(volume));
    }
  }
  return doubtful;
}

StabilizeResult Stabilize(const SeriesView& series, const StabilizeSettings& settings,
                          const std::optional<MutableSeriesView>& corrected, const Context& context) {
  motion::ValidateInputs(series, settings, corrected);
  const auto volumes = static_cast<double>(series.volumes);
  JobCost cost{2e-7 * volumes * ValuesIn(series.first) + (settings.referenceImage ? 1 : 0), 5e-3};
  cost.With(series.first).With(corrected ? corrected->first : MutableImageView{});
  cost.busBytes *= volumes;
  const Context settled = Settle(context, cost.With(settings.referenceImage));
  const Executor executor(settled);
  StabilizeResult result;
  result.seriesName = series.first.name;
  result.geometry = series.first.geometry;
  result.interpolation = settings.interpolation;
  const bool holdsAir = corrected && Holds(corrected->first.pixels.type, kHounsfieldAir);
  result.fill = settings.fill ? *settings.fill : (holdsAir ? DefaultFill(series.first, settled) : 0);
  result.backend = executor.backend();
  result.device = executor.DeviceName();
  PhaseTimer timer;

  executor.Progress(0, "reference");
  if (settings.referenceImage) {
    const MaskedImage refusedIfBlank(executor, *settings.referenceImage, {}, "reference");
  }
  const motion::FixedMask mask(executor, series);
  const motion::Aligner aligner =
      motion::ChooseReference(executor, series, mask, settings.referenceVolume, result.referenceVolume);
  timer.Finish("reference");
  const std::vector<motion::Fit> fits = motion::FitAll(executor, aligner, series);
  timer.Finish("align");

  const motion::Placer placer(executor, settled, aligner, series, result.referenceVolume, fits);
  motion::PlaceAll(executor, placer, series, fits, result);
  if (settings.referenceImage) {
    result.referenceName = settings.referenceImage->name;
    result.referenceImage = placer.PlaceReferenceImage(*settings.referenceImage);
  }
  motion::SetParameters(result);
  timer.Finish("search");

  if (corrected) {
    motion::Correct(executor, series, result, *corrected);
    timer.Finish("resample");
  }
  result.seconds = timer.seconds();
  executor.Progress(1, result.seconds.back().first);
  return result;
}

}  // namespace cudafilters
