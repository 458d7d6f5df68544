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
};

/// What the stages of a deformation are fitted to, and the loop over one level that they share.
struct Problem {
  const Executor& executor;
  Scales scales;
  TransformModel model;
  double effort;                         ///< It multiplies the number of iterations.
  std::function<void(double)> progress;  ///< Takes the share of the running stage that is done.
  std::vector<ChannelPyramid> channels{};
  std::vector<StageRecord> records{};

  /// Calls `iterate(share of the level done)` again and again, and records the level. Each call has to `Compute` the
  /// forces. `usual` is the number of iterations at an effort of 1.
  void RunLevel(std::size_t level, const Forces& forces, double usual, const std::function<void(double)>& iterate);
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
