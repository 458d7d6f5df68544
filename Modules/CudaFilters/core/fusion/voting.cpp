#include "core/fusion/voting.h"

#include <numeric>

#include "core/base/launch.h"
#include "core/deformable/channel_pyramid.h"
#include "core/image/fill.h"
#include "core/image/masked_image.h"
#include "core/resampling/resident_resample.h"
#include "core/sets/label_overlap.h"

namespace cudafilters::fusion {
namespace {

bool IsInHounsfieldUnits(const Executor& executor, const ImageView& image) {
  Context context;
  context.backend = executor.backend();
  return IsCt(image, context);
}

}  // namespace

std::vector<double> LabelsOf(const ImageView& map, const Context& context) {
  const std::string subject = Describe("The label map", map);
  if (map.pixels.components != 1) {
    throw InputError(subject + " has overlapping layers or colours; give a map with one label in each voxel.");
  }
  std::vector<double> labels{0};
  for (const LabelRegion& region : ComputeLabelOverlap(map, map, context).first) {
    if (std::abs(region.label) > std::int64_t{1} << 53) {
      throw InputError(Concat(subject, " has the label ", region.label, ", which is too large; number it anew."));
    }
    if (region.label != 0) {
      labels.push_back(static_cast<double>(region.label));
    }
  }
  if (labels.size() == 1) {
    throw InputError(subject + " is 0 everywhere; check that it is the right file.");
  }
  std::sort(labels.begin(), labels.end());
  return labels;
}

Voting::Voting(const Executor& executor, const ImageView& image)
    : executor_(executor),
      grid_(image.geometry),
      cell_(MeanSpacing(grid_)),
      tapStep_(InVoxels(1, {1, 1, 1}, 1)),
      reach_(InVoxels(constants_.reach)),
      layout_{ToInt3(grid_.size), {}, {}, InVoxels(constants_.nodeStep, {1, 1, 1}, 1), {}} {
  const MaskedImage checked(executor, image, {}, "fixed");
  isCt_ = IsInHounsfieldUnits(executor, image);
  const Int3 patch = InVoxels(constants_.patch, tapStep_);
  const Int3 search = InVoxels(constants_.search);
  for (int axis = 0; axis < 3; ++axis) {
    reach_[axis] = std::max(reach_[axis], layout_.nodeStep[axis] - 1);
    layout_.margin[axis] = search[axis] + std::max(patch[axis] * tapStep_[axis], reach_[axis]);
    layout_.stored[axis] = grid_.size[axis] + 2 * std::int64_t{layout_.margin[axis]} + (axis == 0 ? kLanes : 0);
    layout_.nodes[axis] = DivideUp(grid_.size[axis], layout_.nodeStep[axis]);
  }
  if (Product(layout_.stored) > VolumeView::kMaxVoxels) {
    throw InputError(Describe("The image", image) + " is too large to label; crop or shrink it.");
  }
  const IntensityRange range = RobustRange(checked.SortedSample(), checked.statistics().Range());
  image_ = checked.ToVolume(isCt_ ? CtWindows() : IntensityMap{range});
  grey_ = Packed(image_, {{0, 1}, {0, 1}});
}

Int3 Voting::InVoxels(double cells, const Int3& unit, int least) const {
  Int3 voxels{};
  for (int axis = 0; axis < 3; ++axis) {
    const double count = std::min(cells * cell_ / grid_.spacing[axis], static_cast<double>(grid_.size[axis] - 1));
    voxels[axis] = std::max(static_cast<int>(std::lround(count / unit[axis])), least);
  }
  return voxels;
}

// Quantiles are matched if the image brightens with the atlas. Under another contrast, each value of the atlas becomes
// the image's mean where the atlas has that value.
Voting::Curve Voting::MatchingCurve(const Volume& warped) const {
  constexpr std::int64_t kDraws = 1 << 14;
  constexpr std::size_t kKnots = 64;
  Buffer<std::array<float, 2>> drawn(executor_, kDraws);
  ForEach(executor_, kDraws, DrawPair{warped.voxels.data(), image_.voxels.data(), grid_.Voxels(), drawn.data()});
  std::vector<std::array<float, 2>> pairs = drawn.ToVector();
  const auto unusable = [](const std::array<float, 2>& pair) { return !std::isfinite(pair[0] + pair[1]); };
  pairs.erase(std::remove_if(pairs.begin(), pairs.end(), unusable), pairs.end());
  if (pairs.empty()) {
    return {{0}, {0}};
  }
  std::sort(pairs.begin(), pairs.end());
  std::vector<float> ranked(pairs.size());
  std::transform(pairs.begin(), pairs.end(), ranked.begin(), [](const auto& pair) { return pair[1]; });
  std::sort(ranked.begin(), ranked.end());
  const double overall = std::accumulate(ranked.begin(), ranked.end(), 0.0) / static_cast<double>(ranked.size());

  Curve quantiles;
  Curve means;
  std::array<double, 3> moments{};  // Of the two curves about the overall mean: each with itself, and with the other.
  for (std::size_t begin = 0, end = 0; begin < pairs.size(); begin = end) {
    end = std::min(begin + pairs.size() / kKnots + 1, pairs.size());
    while (end < pairs.size() && pairs[end][0] == pairs[end - 1][0]) {
      ++end;
    }
    const auto count = static_cast<double>(end - begin);
    double mean = 0;
    for (std::size_t i = begin; i < end; ++i) {
      mean += pairs[i][1] / count;
    }
    const std::size_t middle = (begin + end) / 2;
    quantiles.from.push_back(pairs[middle][0]);
    quantiles.to.push_back(ranked[middle]);
    means.to.push_back(static_cast<float>(mean));
    moments[0] += count * std::pow(ranked[middle] - overall, 2);
    moments[1] += count * std::pow(mean - overall, 2);
    moments[2] += count * (ranked[middle] - overall) * (mean - overall);
  }
  means.from = quantiles.from;
  if (const std::size_t top = pairs.size() - 1 - pairs.size() / 1000; pairs[top][0] > quantiles.from.back()) {
    quantiles.from.push_back(pairs[top][0]);
    quantiles.to.push_back(ranked[top]);
  }
  return moments[2] > 0.7 * std::sqrt(moments[0] * moments[1]) ? quantiles : means;
}

Buffer<std::uint8_t> Voting::Packed(const Volume& volume, const Curve& curve) const {
  const Buffer<float> from(executor_, curve.from);
  const Buffer<float> to(executor_, curve.to);
  Buffer<std::uint8_t> grey(executor_, Product(layout_.stored));
  ForEachVoxel(
      executor_, layout_.stored,
      PackGrey{layout_, volume.voxels.data(), from.data(), to.data(), static_cast<int>(to.size()), grey.data()});
  return grey;
}

void Voting::Add(const Atlas& atlas, const std::vector<double>& labels, const TransformChain& chain,
                 const std::optional<ImageView>& error) {
  const Location here = LocationOf(executor_);
  const auto warp = [&](const ImageView& image, auto* output, const Geometry& grid, const ResampleSettings& settings) {
    Resample(executor_, ResidentImage(executor_, image, "The atlas"),
             ResidentOutput(executor_, MutableViewOf(output, grid, here), "The warped atlas"), settings);
  };
  Volume warped(executor_, grid_);
  warp(atlas.image, warped.voxels.data(), grid_, {chain, Interpolation::Linear, kNaN});
  Buffer<double> carried(executor_, grid_.Voxels());
  warp(atlas.labels, carried.data(), grid_, {chain, Interpolation::Label});

  Curve curve;
  if (isCt_ && IsInHounsfieldUnits(executor_, atlas.image)) {
    const IntensityMap windows = CtWindows();
    curve.to = windows.knots;
    for (std::size_t knot = 0; knot < curve.to.size(); ++knot) {
      const double part = static_cast<double>(knot) / static_cast<double>(curve.to.size() - 1);
      curve.from.push_back(static_cast<float>(windows.range.low + part * windows.range.Width()));
    }
  } else {
    curve = MatchingCurve(warped);
  }

  std::vector<Choice> choices;
  for (const double label : labels) {
    const auto place = static_cast<std::size_t>(std::find(labels_.begin(), labels_.end(), label) - labels_.begin());
    if (place >= kDisputed) {
      throw InputError(Concat("The atlases have more than ", kDisputed, " labels; check that ",
                              Describe("the label map", atlas.labels), " is one."));
    }
    if (place == labels_.size()) {
      labels_.push_back(label);
    }
    choices.push_back(static_cast<Choice>(place));
  }

  Geometry lattice = grid_;
  lattice.origin = grid_.IndexToPhysical().offset;
  lattice.start = {};
  lattice.size = layout_.nodes;
  for (int axis = 0; axis < 3; ++axis) {
    lattice.spacing[axis] *= layout_.nodeStep[axis];
  }
  Voter voter{
      Packed(warped, curve), {executor_, static_cast<std::size_t>(Product(layout_.stored))}, {executor_, lattice}};
  const Buffer<double> known(executor_, labels);
  const Buffer<Choice> choicesOfKnown(executor_, choices);
  ForEachVoxel(executor_, layout_.stored,
               PackChoices{layout_, warped.voxels.data(), carried.data(), known.data(), choicesOfKnown.data(),
                           static_cast<int>(known.size()), voter.choices.data()});
  if (error) {
    warp(*error, voter.errors.voxels.data(), lattice, {});
  } else {
    voter.errors.voxels.Zero();
  }
  voters_.push_back(std::move(voter));
  executor_.Wait();
}

void Voting::Count(const MutableImageView& labels, const MutableImageView& confidence) const {
  const VotingConstants& c = constants_;
  const auto single = [](double value) { return static_cast<float>(value); };
  std::vector<AtlasView> views;
  for (const Voter& voter : voters_) {
    views.push_back({voter.grey.data(), voter.choices.data(), voter.errors.voxels.data()});
  }
  const Buffer<AtlasView> atlases(executor_, views);
  const int count = static_cast<int>(views.size());
  Buffer<Choice> agreed(executor_, Product(layout_.stored));
  ForEach(executor_, Product(layout_.stored), FindAgreement{atlases.data(), count, agreed.data()});
  const std::int64_t nodes = Product(layout_.nodes);
  Buffer<std::uint8_t> open(executor_, nodes);
  ForEachVoxel(executor_, layout_.nodes, MarkOpenNode{layout_, reach_, agreed.data(), open.data()});

  const Index3 all{layout_.nodes[0], layout_.nodes[1], layout_.nodes[2] * count};
  const Float3 inCells = ToFloat3((1 / cell_) * grid_.spacing);
  Buffer<Match> matches(executor_, Product(all));
  ForEachVoxel(executor_, all,
               MatchPatch{layout_, InVoxels(c.patch, tapStep_), tapStep_, InVoxels(c.search),
                          single(c.shiftCost) * Scaled(inCells, inCells), single(std::pow(255 * c.noise, 2)),
                          grey_.data(), atlases.data(), open.data(), matches.data()});
  executor_.ThrowIfCancelled();
  Buffer<float> weights(executor_, Product(all));
  ForEachVoxel(executor_, all,
               WeighMatch{layout_, InVoxels(c.region, layout_.nodeStep), single(c.distanceFloor), single(c.patchPower),
                          single(c.regionPower), single(c.errorPower), atlases.data(), matches.data(), weights.data()});
  ForEach(executor_, nodes, ShareWeights{nodes, count, weights.data()});

  Buffer<Opinion> votes(executor_, grid_.Voxels());
  ForEachVoxel(executor_, grid_.size,
               Vote{layout_, reach_, single(c.background), atlases.data(), count, agreed.data(), open.data(),
                    matches.data(), weights.data(), votes.data()});
  std::array<Buffer<Opinion>, 2> revised;
  const Opinion* opinions = votes.data();
  const Int3 lookStep = InVoxels(c.lookStep, {1, 1, 1}, 1);
  for (int round = 0; round < c.looks; ++round) {
    executor_.ThrowIfCancelled();
    Buffer<Opinion>& next = revised[round % 2] = {executor_, votes.size()};
    ForEachVoxel(
        executor_, grid_.size,
        Reconsider{layout_, InVoxels(c.look, lookStep), lookStep, InVoxels(c.near), single(1 / (255 * c.lookWidth)),
                   single(c.lookPower), single(c.neighbourPower), grey_.data(), votes.data(), opinions, next.data()});
    opinions = next.data();
  }

  const Buffer<double> values(executor_, labels_);
  const ResidentOutput fused(executor_, labels, "The fused labels");
  const ResidentOutput shares(executor_, confidence, "The confidence");
  ForEachVoxel(
      executor_, grid_.size,
      StoreOpinion{DenseStrides(grid_.size), votes.data(), opinions, values.data(), fused.pixels(), shares.pixels()});
  fused.Deliver();
  shares.Deliver();
}

}  // namespace cudafilters::fusion
