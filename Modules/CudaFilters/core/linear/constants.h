#pragma once

namespace cudafilters {

struct LinearConstants {
  double apart = 0.3;      ///< Of the shifted starts that compete by structure, in RMS radii of the probe.
  double iterations = 14;  ///< Of a round of that contest.
  double lastIterations = 12;
  double settlingIterations = 30;     ///< For a winner that can stretch.
  double tolerance = 0.05;            ///< The step at which a pose has settled there, in voxels of the level.
  double finalTolerance = 0.004;      ///< The same step on the finest level.
  double clearlyBetter = 1.05;        ///< How many times the start's structure another pose needs to replace it.
  double mostDetailVoxels = 1 << 21;  ///< Structure is not refined on a larger level, where it would be mostly noise.
  double leastDetail = 0.1;           ///< The structure that a level needs, for a stretch to be refined on it.
  double leash = 0.35;  ///< How far those levels may take a pose from where structure left it, in its last voxels.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("apart", apart);
    visit("iterations", iterations);
    visit("last_iterations", lastIterations);
    visit("settling_iterations", settlingIterations);
    visit("tolerance", tolerance);
    visit("clearly_better", clearlyBetter);
    visit("final_tolerance", finalTolerance);
    visit("most_detail_voxels", mostDetailVoxels);
    visit("least_detail", leastDetail);
    visit("leash", leash);
  }
};

}  // namespace cudafilters
