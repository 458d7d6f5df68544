#include "core/deformable/second_look.h"

#include "core/base/launch.h"
#include "core/similarity/self_similarity.h"

namespace cudafilters {

SecondLook TakeSecondLook(Problem& problem, const Estimate& estimate, const Search& search, const Vec3& voxels) {
  const Executor& executor = problem.executor;
  const Geometry coarsest =
      problem.channels.front().At(executor, problem.scales, search.Cell(problem.scales, 0)).first.geometry;
  const Estimate rival =
      search.Run(problem, {estimate.linear, estimate.FieldOn(executor, coarsest)}, problem.endsInTissue);
  const Field& second = rival.field.value();
  const Geometry& grid = second.grid;
  const Field first = estimate.FieldOn(executor, grid);
  const auto [fixed, moving] = problem.channels.front().At(executor, problem.scales, search.FinestCell(problem.scales));
  const Volume warped = Warped(executor, moving, estimate.linear, first);
  const SumGap::Result gap =
      ReduceVoxels(executor, grid.size,
                   SumGap{fixed.voxels.data(), warped.voxels.data(), first.view(), second.view(),
                          ToFloat3(grid.spacing), ToFloat3(Inverse(Diagonal(voxels)) * grid.spacing)});
  SecondLook look;
  look.agreement = StructuralAgreement(executor, {fixed, warped});
  look.rivalAgreement = StructuralAgreement(executor, {fixed, Warped(executor, moving, estimate.linear, second)});
  look.coarseAgreement = look.agreement;
  if (search.Levels() > 2) {
    const auto [own, other] = problem.channels.front().At(executor, problem.scales, search.Cell(problem.scales, 1));
    look.coarseAgreement = StructuralAgreement(
        executor, {own, Warped(executor, other, estimate.linear, estimate.FieldOn(executor, own.geometry))});
  }
  look.distance = gap.length / std::max(gap.count, 1.0);
  look.distanceInVoxels = gap.voxels / std::max(gap.count, 1.0);
  return look;
}

}  // namespace cudafilters
