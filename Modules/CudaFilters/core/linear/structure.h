#pragma once

#include <optional>

#include "core/linear/constants.h"
#include "core/linear/refinement.h"

namespace cudafilters {

/// Poses ranked by how well the images' local structure agrees under them.
struct StructureRanking {
  std::vector<Candidate> poses;       ///< Best first. One of them descends from the start.
  std::optional<Candidate> mirrored;  ///< The best mirror image.
  std::optional<Candidate> scaled;  ///< If the model is rigid: the best pose, refined as an affine one, if that helps.
  bool chose = false;               ///< The result descends from one of `poses`.
  Affine rigid;                     ///< The best pose before the model could stretch.

  const Candidate& FromStart() const;
};

/// The poses that the tournament passes on.
struct Entrants {
  std::vector<Candidate> rigid;      ///< The best of its first round, before they could stretch.
  std::vector<Candidate> finalists;  ///< Its choice first.
};

/// Mutual information finds a pose from anywhere, but outlines, shading and masks mislead it. So its best poses compete
/// once more by a measure of structure, up to `Scene::kJudgedLevel`, with the start as it was given, the start with the
/// two centres brought together, shifts of that, and mirror images.
StructureRanking RankByStructure(const Executor& executor, const Scene& scene, TransformModel model, Metric metric,
                                 const Entrants& entrants, const LinearConstants& constants);

}  // namespace cudafilters
