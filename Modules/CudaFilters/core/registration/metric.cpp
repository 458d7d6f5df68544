#include "core/registration/metric.h"

#include "core/base/launch.h"
#include "core/similarity/resident_pair.h"

namespace cudafilters {

MetricValue EvaluateMetric(const ImagePair& images, const Affine& transform, const MetricSettings& settings,
                           const Context& context) {
  if (settings.bins < kFewestParzenBins || settings.bins > kMostParzenBins) {
    throw InputError(Concat("The number of bins is ", settings.bins, "; choose from ", kFewestParzenBins, " to ",
                            kMostParzenBins, "."));
  }
  const Executor executor(context);
  const ResidentPair pair(executor, images);
  IntensityRange fixedRange = pair.fixed.statistics().Range();
  IntensityRange movingRange = pair.moving.statistics().Range();
  double costUnit = 1;
  const SimilarityMeasure& measure = MeasureFor(settings.metric);
  if (measure.traits().intensities == Intensities::SharedRange) {
    fixedRange = movingRange = Union(fixedRange, movingRange);
    costUnit = fixedRange.Width() * fixedRange.Width();
  }
  const Volume fixed = pair.fixed.ToVolume({fixedRange});
  const Volume moving = pair.moving.ToVolume({movingRange});

  // The samples' frame is the fixed index, about the image's centre.
  const Affine frame{fixed.geometry.IndexToPhysical().linear, fixed.geometry.Centre()};
  const Affine indexToFrame{{}, -0.5 * (ToVec3(fixed.geometry.size) - Vec3{{1, 1, 1}})};
  const Affine toIndex = moving.geometry.PhysicalToIndex();
  const Buffer<Placement> placement(executor, std::vector{Placement(toIndex * transform * frame)});
  const ParzenAxis axis({}, settings.bins);
  const Samples samples = measure.traits().local
                              ? Samples()
                              : Samples(executor, fixed, SampleLattice::Dense(fixed.geometry.size), indexToFrame);
  const std::unique_ptr<PoseCost> cost = measure.ForPoses(
      executor, {{samples.span(), VolumeView(moving), placement.data(), 1}, {axis, axis}, fixed, indexToFrame});
  cost->ComputeMatches();
  cost->ComputeGradients();

  const Match match = cost->matches().ToVector().front();
  if (match.points == 0) {
    throw InputError("The images do not overlap under this transform; give one that brings them together.");
  }
  const std::vector<double> partials = cost->partialGradients().ToVector();
  const Affine byPlacement = GradientReader{partials.data(), cost->gradients().parts}(SoloTeam{}, 0);
  const Mat3 toPhysical = costUnit * Transposed(toIndex.linear);
  MetricValue value;
  value.cost = costUnit * match.cost;
  value.gradient = {toPhysical * byPlacement.linear * Transposed(frame.linear), toPhysical * byPlacement.offset};
  for (int row = 0; row < 3; ++row) {
    value.gradient.linear[row] = value.gradient.linear[row] + value.gradient.offset[row] * frame.offset;
  }
  value.validPoints = static_cast<std::int64_t>(match.points);
  value.jointHistogram = cost->Histograms();
  value.backend = executor.backend();
  return value;
}

}  // namespace cudafilters
