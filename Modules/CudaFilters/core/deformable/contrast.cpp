#include "core/deformable/contrast.h"

#include "core/convolution/pyramid.h"
#include "core/deformable/problem.h"

namespace cudafilters {

double Likeness(const Executor& executor, const ResidentPair& pair, const Geometry& region, const Affine& linear) {
  constexpr double kCellsAcross = 56;
  RegistrationSettings brief;
  brief.iterations /= 2;
  Problem problem{
      executor, {region, std::max(LongestSide(region) / kCellsAcross, FinestSpacing(region))}, linear, brief, false};
  problem.channels.emplace_back(executor, pair, problem.scales, linear, Metric::GradientFields, 1);
  Field field = FitFlow(problem);
  Forces forces(executor, problem.channels, problem.scales.cells.size() - 1, linear);
  forces.WarpBy(field);
  forces.Compute(field);
  const SumCorrelations::Result total = forces.Correlations(0);
  return total.squares > 0 ? total.signedSquares / total.squares : 0;
}

}  // namespace cudafilters
