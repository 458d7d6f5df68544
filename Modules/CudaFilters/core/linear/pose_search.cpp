#include "core/linear/pose_search.h"

#include <numeric>

#include "core/base/launch.h"
#include "core/linear/pose_scores.h"

namespace cudafilters {
namespace {

std::vector<PoseFamily> FamiliesFor(const Scene& scene, TransformModel model, Effort effort) {
  using Turns = PoseFamily::Turns;
  // Two images of one object have about the same centre. A part of an object can lie anywhere in the whole.
  const double near = 2 * scene.levels.front().cell;
  const Affine centred{Diagonal({{near, near, scene.planar ? 0 : near}}), {}};
  const Affine anywhere{(effort == Effort::Thorough ? 1 : 0.8) * scene.targetBox.linear, scene.targetBox.offset};
  const Mat3 start = scene.start.linear;

  std::vector<PoseFamily> families{{Turns::None, start, scene.targetBox, 4096, 24}};
  if (model == TransformModel::Translation) {
    return families;
  }
  std::vector<double> scales{1};
  if (const double ratio = scene.target.spread / scene.probe.spread / std::cbrt(std::abs(Determinant(start)));
      model >= TransformModel::Similarity && std::abs(std::log(ratio)) > 0.1 && std::abs(std::log(ratio)) < 1) {
    scales.push_back(ratio);
  }
  for (const double scale : scales) {
    const Mat3 base = start * Diagonal({{scale, scale, scene.planar ? 1 : scale}});
    if (scene.planar) {
      families.push_back({Turns::AboutZ, base, centred, 2048, 48});
      families.push_back({Turns::AboutZ, base, anywhere, 32768, 96});
    } else {
      families.push_back({Turns::Any, base, centred, 24576, 96});
    }
  }
  if (!scene.planar) {
    families.push_back({Turns::Any, start, anywhere, 65536, 96});
    // Thin images overlap only when they lie flat on each other, which few of all rotations do.
    const Mat3 flat = Transposed(NearestRotation(start)) * start;
    families.push_back({Turns::AboutZ, flat, anywhere, 8192, 24});
    families.push_back({Turns::AboutZ, Diagonal({{1, -1, -1}}) * flat, anywhere, 8192, 24});
  }
  return families;
}

std::vector<Affine> BestOf(const Scene& scene, const PoseFamily& family, const float* scores) {
  std::vector<int> order(family.poses);
  std::iota(order.begin(), order.end(), 0);
  const auto considered = order.begin() + std::min(family.poses, 4 * family.kept);
  std::partial_sort(order.begin(), considered, order.end(),
                    [&](int a, int b) { return scores[a] != scores[b] ? scores[a] > scores[b] : a < b; });
  std::vector<Affine> kept;
  for (auto index = order.begin(); index != considered && static_cast<int>(kept.size()) < family.kept; ++index) {
    const Affine pose = family.At(*index);
    const auto close = [&](const Affine& other) {
      return scene.Distance(pose, other) < 1.5 * scene.levels.front().cell;
    };
    if (std::none_of(kept.begin(), kept.end(), close)) {
      kept.push_back(pose);
    }
  }
  return kept;
}

}  // namespace

std::vector<Affine> SearchPoses(const Executor& executor, const Scene& scene, TransformModel model, Effort effort) {
  const Level& level = scene.levels.front();
  std::vector<PoseFamily> families = FamiliesFor(scene, model, effort);
  if (effort == Effort::Thorough) {
    for (PoseFamily& family : families) {
      family.poses *= 8;
      family.kept *= 4;
    }
  }
  std::vector<int> firsts;
  int poses = 0;
  for (const PoseFamily& family : families) {
    firsts.push_back(std::exchange(poses, poses + family.poses));
  }
  Buffer<Placement> placements(executor, poses);
  for (std::size_t i = 0; i < families.size(); ++i) {
    ForEach(executor, families[i].poses, PlaceFamily{families[i], level.frameToIndex, placements.data() + firsts[i]});
  }
  Buffer<float> scored(executor, poses);
  executor.Dispatch([&](const auto& on) {
    ScorePoses(on, {scene.searchSamples.span(), VolumeView(level.target), placements.data(), poses},
               PoseScorer(level.probeRange, level.targetRange), scored.data());
  });

  const std::vector<float> scores = scored.ToVector();
  std::vector<std::vector<Affine>> best(families.size());
  ParallelFor(executor.host(), static_cast<std::int64_t>(best.size()),
              [&](std::int64_t i) { best[i] = BestOf(scene, families[i], &scores[firsts[i]]); });
  std::vector<Affine> kept;
  for (const std::vector<Affine>& some : best) {
    kept.insert(kept.end(), some.begin(), some.end());
  }
  return kept;
}

}  // namespace cudafilters
