#pragma once

#include "core/deformable/stage.h"

namespace cudafilters {

/// Costs are those of the measure, for a mean voxel. Lengths are in voxels of the level.
struct SearchConstants {
  double levels = 4;
  double across = 31.8;       ///< The first level has as many voxels as a cube of this side.
  double ratio = 1.38;        ///< By which voxels shrink from level to level.
  double block = 3.07;        ///< The side of a block.
  double penalty = 0.047;     ///< For a difference of one voxel between neighbours' displacements.
  double easing = 1.1;        ///< By which the penalty shrinks from level to level.
  double inertia = 0.0003;    ///< For the square of a displacement.
  double softness = 0.04;     ///< Displacements within this of the least cost are averaged.
  double variance = 0.8;      ///< Of the smoothing of the choice, in square blocks.
  double leastAgreement = 0;  ///< After two levels, it goes on only while the first channel agrees this well.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("levels", levels);
    visit("across", across);
    visit("ratio", ratio);
    visit("block", block);
    visit("penalty", penalty);
    visit("easing", easing);
    visit("inertia", inertia);
    visit("softness", softness);
    visit("variance", variance);
    visit("least_agreement", leastAgreement);
  }
};

/// Leaves in both images only what both show.
void ShareHoles(const Executor& executor, Volume& fixed, Volume& warped);

/// Tries every displacement of a few voxels for each small block, on ever finer grids and in both directions, and takes
/// the choice that minimises the blocks' costs plus the total variation of the field (after Heinrich et al. 2013).
/// Total variation charges a jump no more than a ramp, so organs may slide. The grids follow the size of the region and
/// not its voxels, which bounds the memory; together they reach a third of the way across it.
class Search {
 public:
  Search(const SearchConstants& constants, Metric metric) : constants_(constants), metric_(metric) {}

  int Levels() const { return static_cast<int>(constants_.levels); }
  /// The voxel size of a level.
  double Cell(const Scales& scales, int level) const;
  double FinestCell(const Scales& scales) const { return Cell(scales, Levels() - 1); }
  /// The most memory that it takes beside the pyramids.
  double Bytes(const Scales& scales) const;

  /// If it `sharesHoles`, it looks only at what both images show.
  Estimate Run(Problem& problem, Estimate estimate, bool sharesHoles) const;

 private:
  SearchConstants constants_;
  Metric metric_;
};

}  // namespace cudafilters
