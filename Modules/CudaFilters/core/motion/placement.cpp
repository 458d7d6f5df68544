#include "core/motion/placement.h"

#include <iomanip>

#include "core/convolution/pyramid.h"
#include "core/motion/resident_series.h"
#include "core/registration/registration.h"
#include "core/similarity/measure.h"

namespace cudafilters::motion {
namespace {

// Below this, two images are not taken to have the same contrast.
constexpr double kLeastCorrelation = 0.8;
constexpr double kLeastCorrelationOfReferenceImage = 0.97;
// Below this, with the noise averaged out, contrasts differ enough to pull a least-squares pose aside.
constexpr double kLeastCoarseCorrelation = 0.985;
constexpr double kLeastOverlap = 0.25;
// In voxels.
constexpr double kLongestLastStep = 0.02;
constexpr double kMostDisagreement = 0.5;
constexpr double kFarthestDoubtfulPose = 5;

double Mismatch(const Fit& fit) {
  return 1 - fit.correlation * fit.correlation;
}

PoseSource SourceOf(const RegistrationResult& found) {
  return MeasureFor(found.settings.metric).traits().local ? PoseSource::Structure : PoseSource::MutualInformation;
}

bool Matches(const Fit& fit, double correlation) {
  return fit.correlation >= correlation && fit.overlap >= kLeastOverlap && fit.lastStep < kLongestLastStep;
}

}  // namespace

Placer::Placer(const Executor& executor, Context context, const Aligner& aligner, const SeriesView& series,
               std::int64_t referenceVolume, const std::vector<Fit>& fits)
    : executor_(executor), context_(std::move(context)), aligner_(aligner), reference_(series[referenceVolume]) {
  context_.progress = nullptr;
  std::vector<double> mismatches;
  for (std::int64_t volume = 0; volume < series.volumes; ++volume) {
    if (volume != referenceVolume && Matches(fits[volume], kLeastCorrelation)) {
      mismatches.push_back(Mismatch(fits[volume]));
    }
  }
  std::sort(mismatches.begin(), mismatches.end());
  usualMismatch_ = mismatches.size() > 2 ? mismatches[mismatches.size() / 4] : 0;
}

bool Placer::IsGood(const Fit& fit) const {
  return Matches(fit, kLeastCorrelation) && fit.coarseCorrelation >= kLeastCoarseCorrelation &&
         Mismatch(fit) < 0.08 + 2 * usualMismatch_;
}

VolumePlacement Placer::Place(const ImageView& volume, const Fit& fit) const {
  if (IsGood(fit)) {
    return {fit.pose, PoseSource::LeastSquares, fit.correlation, {}};
  }
  RegistrationResult found;
  try {
    found = Register({reference_, volume, aligner_.mask().view(), aligner_.mask().view()}, {}, {}, context_);
  } catch (const InputError&) {
    return {{}, PoseSource::None, 0, {fit.varies ? "it shows too little to align" : "it is blank"}};
  }
  const Fit again = aligner_.Align({volume}, found.transform).front();
  const Fit& best = Matches(again, std::max(fit.correlation, kLeastCorrelation)) ? again : fit;
  if (Matches(best, kLeastCorrelation) &&
      (found.verdict.Doubtful() || best.coarseCorrelation >= kLeastCoarseCorrelation)) {
    VolumePlacement placement{best.pose, PoseSource::LeastSquares, best.correlation, {}};
    if (!IsGood(best) && (found.verdict.Doubtful() || Distance(best.pose, found.transform) > kMostDisagreement)) {
      placement.doubts.push_back(Concat("it matches the reference poorly (correlation ", std::setprecision(2),
                                        best.correlation, "), and a search does not confirm its pose"));
    }
    return placement;
  }
  const bool lost = found.verdict.Doubtful() && Distance(found.transform, {}) > kFarthestDoubtfulPose;
  return {found.transform, lost ? PoseSource::None : SourceOf(found), again.correlation, found.verdict.doubts};
}

VolumePlacement Placer::PlaceReferenceImage(const ImageView& image) const {
  Fit fit = FitThrough(image, {});
  if (Matches(fit, kLeastCorrelationOfReferenceImage)) {
    return {Inverse(fit.pose), PoseSource::LeastSquares, fit.correlation, {}};
  }
  const RegistrationResult found = Register({image, reference_}, {}, {}, context_);
  fit = FitThrough(image, Inverse(found.transform));
  if (Matches(fit, kLeastCorrelationOfReferenceImage)) {
    return {Inverse(fit.pose), PoseSource::LeastSquares, fit.correlation, {}};
  }
  return {found.transform, SourceOf(found), fit.correlation, found.verdict.doubts};
}

Fit Placer::FitThrough(const ImageView& image, const Affine& start) const {
  const Geometry& grid = reference_.geometry;
  Volume regridded(executor_, grid);
  executor_.Wait();  // `Resample` may have a stream of its own.
  Resample(image, ViewOn<void>(executor_, regridded.voxels.data(), PixelType::Float32, grid),
           {start, Interpolation::Linear, kNaN}, context_);
  Fit fit = aligner_.Align({ViewOn<const void>(executor_, regridded.voxels.data(), PixelType::Float32, grid)}).front();
  fit.pose = start * fit.pose;
  return fit;
}

double Placer::Distance(const Affine& a, const Affine& b) const {
  const Geometry& grid = reference_.geometry;
  double farthest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Vec3 index;
    for (int axis = 0; axis < 3; ++axis) {
      index[axis] = static_cast<double>(grid.size[axis] - 1) * ((corner >> axis) % 2 == 0 ? 0.25 : 0.75);
    }
    const Vec3 point = grid.IndexToPhysical()(index);
    farthest = std::max(farthest, Norm(a(point) - b(point)));
  }
  return farthest / FinestSpacing(grid);
}

}  // namespace cudafilters::motion
