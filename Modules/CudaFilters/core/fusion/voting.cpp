#include "core/fusion/voting.h"

#include <numeric>

#include "core/base/launch.h"
#include "core/fusion/settling_kernels.h"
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

float Single(double value) {
  return static_cast<float>(value);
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
      cells_(grid_),
      tapStep_(cells_.InVoxels(1, {1, 1, 1}, 1)),
      reach_(cells_.InVoxels(constants_.reach)),
      layout_{ToInt3(grid_.size), {}, {}, cells_.InVoxels(constants_.nodeStep, {1, 1, 1}, 1), {}} {
  const MaskedImage checked(executor, image, {}, "fixed");
  isCt_ = IsInHounsfieldUnits(executor, image);
  const Int3 patch = cells_.InVoxels(constants_.patch, tapStep_);
  const Int3 search = cells_.InVoxels(constants_.search);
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
    ImageView atNodes = *error;  // Only these are uploaded.
    atNodes.geometry = lattice;
    for (int axis = 0; axis < 3; ++axis) {
      atNodes.pixels.strides[axis] *= layout_.nodeStep[axis];
    }
    warp(atNodes, voter.errors.voxels.data(), lattice, {{}, Interpolation::Nearest});
  } else {
    voter.errors.voxels.Zero();
  }
  voters_.push_back(std::move(voter));
  executor_.Wait();
}

Layout Voting::BoxAround(const Buffer<Choice>& agreed) const {
  const VoxelStatistics labelled = ReduceVoxels(executor_, grid_.size, BoundLabels{layout_, agreed.data()});
  const Int3 rim = cells_.InVoxels(constants_.search + kLook);
  Layout box = layout_;
  for (int axis = 0; axis < 3; ++axis) {
    const int step = layout_.nodeStep[axis];
    const auto last = static_cast<int>(std::max<std::int64_t>(labelled.last[axis], 0));
    const auto first = static_cast<int>(std::min<std::int64_t>(labelled.first[axis], last));
    const int corner = std::max(first - rim[axis], 0) / step * step;
    box.corner[axis] = corner;
    box.size[axis] = std::min(last + 1 + rim[axis], layout_.size[axis]) - corner;
    box.nodes[axis] = DivideUp(box.size[axis], step);
  }
  return box;
}

Buffer<Opinion> Voting::Poll(const Layout& box, const Buffer<AtlasView>& atlases, const Buffer<Choice>& agreed) const {
  const VotingConstants& c = constants_;
  const auto count = static_cast<int>(atlases.size());
  const std::int64_t nodes = Product(box.nodes);
  Buffer<std::uint8_t> open(executor_, nodes);
  ForEachVoxel(executor_, box.nodes, MarkOpenNode{box, reach_, agreed.data(), open.data()});
  Buffer<Match> matches(executor_, nodes * count);
  ForEachTeam(executor_, nodes,
              MatchPatches{box, cells_.InVoxels(c.patch, tapStep_), tapStep_, cells_.InVoxels(c.search),
                           Single(c.shiftCost) * cells_.PerSquareVoxel(), Single(std::pow(255 * c.noise, 2)),
                           grey_.data(), atlases.data(), count, open.data(), matches.data()});
  executor_.ThrowIfCancelled();
  Buffer<float> weights(executor_, matches.size());
  ForEachTeam(executor_, nodes,
              WeighMatches{box, cells_.InVoxels(c.region, box.nodeStep), Single(c.distanceFloor), Single(c.patchPower),
                           Single(c.regionPower), Single(c.errorPower), atlases.data(), count, open.data(),
                           matches.data(), weights.data()});
  const Index3 size{box.size[0], box.size[1], box.size[2]};
  Buffer<Opinion> votes(executor_, Product(size));
  ForEachVoxel(executor_, size,
               Vote{box, reach_, Single(c.background), atlases.data(), count, agreed.data(), open.data(),
                    matches.data(), weights.data(), votes.data()});
  return votes;
}

void Voting::Count(const MutableImageView& labels, const MutableImageView& confidence) const {
  std::vector<AtlasView> views;
  for (const Voter& voter : voters_) {
    views.push_back({voter.grey.data(), voter.choices.data(), voter.errors.pixels()});
  }
  const Buffer<AtlasView> atlases(executor_, views);
  Buffer<Choice> agreed(executor_, Product(layout_.stored));
  ForEach(executor_, Product(layout_.stored),
          FindAgreement{atlases.data(), static_cast<int>(views.size()), agreed.data()});
  const Layout box = BoxAround(agreed);
  const Buffer<Opinion> votes = Poll(box, atlases, agreed);
  const Buffer<Opinion> opinions = Settle(executor_, cells_, box, grey_, votes, labels_.size());

  const Buffer<double> values(executor_, labels_);
  const ResidentOutput fused(executor_, labels, "The fused labels");
  const ResidentOutput shares(executor_, confidence, "The confidence");
  ForEachVoxel(
      executor_, grid_.size,
      StoreOpinion{box, agreed.data(), votes.data(), opinions.data(), values.data(), fused.pixels(), shares.pixels()});
  fused.Deliver();
  shares.Deliver();
}

}  // namespace cudafilters::fusion
