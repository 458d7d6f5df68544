#pragma once

#include <functional>

#include "core/deformable/forces.h"
#include "core/report/records.h"

namespace cudafilters {

/// What is known of the transform so far. A fixed point is displaced first, and the affine map follows.
struct Estimate {
  Affine linear;
  std::optional<Field> field{};
  std::optional<TransformChain> spline{};  ///< The B-spline that the field samples, if it is one.
  std::optional<Field> trend{};            ///< The smooth part of the field, if a stage has told it from the rest.

  /// The field on a grid with its own axes, or zeros if there is none.
  Field FieldOn(const Executor& executor, const Geometry& grid) const;
};

/// A level of the pyramids, or one of the pieces into which it is cut.
struct LevelPart {
  std::size_t level;
  std::size_t piece = 0;
  std::size_t pieces = 1;
};

/// What the stages of a deformation are fitted to, and the loop over one level that they share.
struct Problem {
  const Executor& executor;
  Scales scales;
  TransformModel model;
  double effort;                         ///< It multiplies the number of iterations.
  std::function<void(double)> progress;  ///< Takes the share of the running stage that is done.
  double freedom = 1;                    ///< Below 1, the measures are trusted less with fine detail.
  double trust = 1;                      ///< Below 1, they are trusted less at every scale.
  double evenness = 0;                   ///< Up to 1, the more the flow evens out changes of volume.
  bool endsInTissue = false;             ///< Whether missing voxels may hide an edge from one image.
  Affine start{};                        ///< The map from which the linear stage set out.
  std::vector<ChannelPyramid> channels{};
  std::vector<StageRecord> records{};

  /// The level on which to go on from an estimate: the first if it has no field, and else that of `across`, so as to
  /// keep the field's detail.
  std::size_t FirstLevel(const Estimate& estimate, double across) const {
    return estimate.field ? scales.LevelAt(scales.CellAt(across)) : 0;
  }

  /// Frees it, unless it is the only one.
  void DropFinestLevel();

  /// Calls `iterate(share of the level done)` again and again, and records the level. Each call has to `Compute` the
  /// forces. `usual` is the number of iterations at an effort of 1.
  void RunLevel(const LevelPart& part, const Forces& forces, double usual, const std::function<void(double)>& iterate);
};

/// One way to improve a deformation.
class Stage {
 public:
  virtual ~Stage() = default;

  virtual std::string Name() const = 0;
  /// The most memory that it takes beside the pyramids.
  virtual double Bytes(const Scales& scales, std::size_t channels) const = 0;
  /// In voxel iterations. Progress is shared out by it.
  virtual double Work(const Scales& scales) const = 0;
  virtual Estimate Improve(Problem& problem, Estimate estimate) const = 0;
};

}  // namespace cudafilters
