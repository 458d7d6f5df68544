#include "core/motion/aligner.h"

#include "core/base/launch.h"

namespace cudafilters::motion {
namespace {

constexpr std::int64_t kFewestDraws = 8192;
constexpr std::int64_t kMostSamples = 65536;
constexpr std::size_t kFewestSamples = 32;
constexpr int kMostIterations = 40;
constexpr int kIterationsPerLook = 4;

// The samples on the strongest edges, in their old order, which is that of the voxels.
std::vector<Sample> Strongest(std::vector<Sample> samples, std::size_t count) {
  const auto strength = [](const Sample& s) { return s.weight > 0 ? s.weight * Dot(s.gradient, s.gradient) : 0; };
  std::vector<float> strengths(samples.size());
  std::transform(samples.begin(), samples.end(), strengths.begin(), strength);
  const auto cut = strengths.end() - static_cast<std::ptrdiff_t>(count);
  std::nth_element(strengths.begin(), cut, strengths.end());
  samples.erase(std::remove_if(samples.begin(), samples.end(),
                               [&](const Sample& s) { return strength(s) < *cut || strength(s) == 0; }),
                samples.end());
  return samples;
}

VolumeView FirstOf(const Volume& stack, const Geometry& grid) {
  VolumeView view(stack);
  view.size[2] = static_cast<std::int32_t>(grid.size[2]);
  return view;
}

}  // namespace

Aligner::Aligner(const Executor& executor, const ImageView& reference, const FixedMask& mask)
    : executor_(executor),
      mask_(mask),
      pyramid_(reference.geometry, mask.voxels()),
      frameToPhysical_{NearestRotation(reference.geometry.direction), reference.geometry.Centre()} {
  const std::vector<Volume> stacks = pyramid_.Build(executor, {reference});
  const std::vector<Volume> coverage = pyramid_.Coverage(executor, reference);
  for (std::size_t level = 0; level < stacks.size(); ++level) {
    const Geometry& grid = pyramid_.levels()[level].grid;
    const std::int64_t most = level == 0 ? kMostSamples : kMostSamples / 8;
    const std::int64_t draws = std::clamp(grid.Voxels(), kFewestDraws, 8 * most);
    const Affine toFrame = Inverse(frameToPhysical_) * grid.IndexToPhysical();
    Buffer<Sample> drawn(executor, draws);
    ForEach(executor, draws,
            DrawSample{VolumeView(stacks[level]), VolumeView(coverage[level]), toFrame,
                       Transposed(Inverse(toFrame.linear)), draws, drawn.data()});
    // A tiny image has no voxels to spare.
    const std::vector<Sample> samples =
        Strongest(drawn.ToVector(), draws > kFewestDraws ? std::min(draws / 2, most) : draws);
    if (samples.size() < kFewestSamples) {
      return;
    }
    double weight = 0;
    double squares = 0;
    for (const Sample& sample : samples) {
      weight += sample.weight;
      squares += sample.weight * Dot(sample.point, sample.point);
    }
    levels_.push_back({Buffer<Sample>(executor, samples), weight, std::sqrt(squares / weight)});
  }
}

std::size_t Aligner::BytesPerVolume(PixelType type) const {
  constexpr std::size_t kSumBytes = kMostSamples / FitLevel::kSamplesPerPart * kSums * sizeof(double);
  return pyramid_.levels().front().grid.Voxels() * (SizeOf(type) + 3 * sizeof(float)) + 2 * kSumBytes;
}

std::vector<Fit> Aligner::Align(const SeriesView& series, const std::optional<Affine>& start) const {
  const std::vector<Volume> stacks = pyramid_.Build(executor_, series);
  std::vector<Fit> fits(series.volumes, {start ? Inverse(frameToPhysical_) * *start * frameToPhysical_ : Affine{}});
  for (std::size_t level = std::min(start ? 2 : levels_.size(), levels_.size()); level-- > 0;) {
    Iterate(level, stacks[level], fits);
  }
  for (Fit& fit : fits) {
    fit.coarseCorrelation = std::max(fit.coarseCorrelation, fit.correlation);
    fit.pose = frameToPhysical_ * fit.pose * Inverse(frameToPhysical_);
  }
  return fits;
}

void Aligner::Iterate(std::size_t level, const Volume& stack, std::vector<Fit>& fits) const {
  for (Fit& fit : fits) {
    const double coarser = fit.correlation;
    fit = {fit.pose, fit.gain, fit.bias};
    fit.coarseCorrelation = coarser;
  }
  const auto volumes = static_cast<std::int64_t>(fits.size());
  const Level& reference = levels_[level];
  const Geometry& grid = pyramid_.levels()[level].grid;
  Buffer<Fit> state(executor_, fits);
  FitLevel job{FirstOf(stack, grid),
               grid.PhysicalToIndex() * frameToPhysical_,
               pyramid_.levels()[level].cell,
               reference.radius,
               level == 0 ? 0.001 : 0.01,
               reference.samples.data(),
               static_cast<std::int64_t>(reference.samples.size()),
               reference.totalWeight,
               state.data(),
               nullptr};
  Buffer<double> sums(executor_, volumes * job.Parts() * kSums);
  job.sums = sums.data();
  for (int iteration = 1; !std::all_of(fits.begin(), fits.end(), [](const Fit& fit) { return fit.done; });
       ++iteration) {
    ForEachTeam(executor_, volumes * job.Parts(), SumEquations{job});
    ForEachTeam(executor_, volumes, TakeStep{job, iteration == kMostIterations});
    if (iteration % kIterationsPerLook == 0) {
      state.CopyTo(fits.data());
      executor_.ThrowIfCancelled();
    }
  }
}

}  // namespace cudafilters::motion
