#include "core/deformable/contest.h"

#include "core/base/launch.h"
#include "core/resampling/volumes.h"
#include "core/similarity/self_similarity.h"

namespace cudafilters {
namespace {

class SearchContest final : public Stage {
 public:
  SearchContest(const Search& search, const ContestConstants& constants) : search_(search), constants_(constants) {}

  std::string Name() const override { return "search"; }
  double Bytes(const Scales& scales, std::size_t /*channels*/) const override { return search_.Bytes(scales); }
  double Work(const Scales& scales) const override { return 100 * scales.VoxelsAt(search_.FinestCell(scales)); }

  Estimate Improve(Problem& problem, Estimate estimate) const override {
    const Executor& executor = problem.executor;
    const Geometry& region = problem.scales.region;
    const double cell = search_.Cell(problem.scales, 0);
    const Affine box{region.direction * Diagonal(0.5 * SidesOf(region)), region.Centre()};
    const double away = RmsDistance(problem.start, estimate.linear, box) / cell;
    const bool triesStart = !estimate.field && away > constants_.nearest && away < constants_.furthest;
    const int runs = 1 + (problem.endsInTissue ? 1 : 0) + (triesStart ? 1 : 0);
    const auto progress = problem.progress;
    int done = 0;
    const auto run = [&](const std::optional<Field>& field, bool sharesHoles) {
      problem.progress = [&progress, runs, before = done++](double part) { progress((before + part) / runs); };
      Estimate from{estimate.linear, field ? std::optional(Regrid(executor, *field, field->grid)) : std::nullopt};
      Estimate found = search_.Run(problem, std::move(from), sharesHoles);
      problem.progress = progress;
      return found;
    };

    // An edge whose counterpart is missing may pair with any other nearby, which a search of only what both images show
    // prevents. But that is blind to a large motion near the rim. So where tissue meets missing data, both are tried.
    bool sharesHoles = problem.endsInTissue;
    Estimate best = run(estimate.field, sharesHoles);
    if (sharesHoles) {
      if (Estimate bold = run(estimate.field, false); Gain(problem, bold, best) > constants_.leastGain) {
        best = std::move(bold);
        sharesHoles = false;
      }
    }
    // The linear map follows the largest organ, and so can take what lay still, such as the body's wall, out of reach.
    if (triesStart) {
      const Affine back = Inverse(estimate.linear) * problem.start;
      TakeBetterParts(problem, run(SampleField(executor, back, LevelGeometry(region, cell)), sharesHoles), best);
    }
    return best;
  }

 private:
  std::pair<Volume, Volume> FinestImages(const Problem& problem) const {
    return problem.channels.front().At(problem.executor, problem.scales, search_.FinestCell(problem.scales));
  }

  // In the agreement of what both estimates bring together.
  double Gain(const Problem& problem, const Estimate& rival, const Estimate& own) const {
    const Executor& executor = problem.executor;
    auto [fixed, moving] = FinestImages(problem);
    Volume byOwn = Warped(executor, moving, own.linear, own.FieldOn(executor, fixed.geometry));
    Volume byRival = Warped(executor, moving, rival.linear, rival.FieldOn(executor, fixed.geometry));
    CopyHoles(executor, byOwn, byRival);
    ShareHoles(executor, fixed, byRival);
    CopyHoles(executor, fixed, byOwn);
    return StructuralAgreement(executor, {fixed, byRival}) - StructuralAgreement(executor, {fixed, byOwn});
  }

  void TakeBetterParts(const Problem& problem, const Estimate& rival, Estimate& estimate) const {
    const Executor& executor = problem.executor;
    const auto [fixed, moving] = FinestImages(problem);
    const Geometry& grid = fixed.geometry;
    const Field other = rival.FieldOn(executor, grid);
    Field own = estimate.FieldOn(executor, grid);
    Volume gains = StructuralMatches(executor, {fixed, Warped(executor, moving, rival.linear, other)});
    const Volume matches = StructuralMatches(executor, {fixed, Warped(executor, moving, estimate.linear, own)});
    ForEach(executor, grid.Voxels(), SubtractVoxel{matches.voxels.data(), gains.voxels.data()});
    const Volume regional = Coarsen(executor, gains, constants_.region * search_.FinestCell(problem.scales));
    ForEachVoxel(executor, grid.size,
                 TakeOver{{regional, grid},
                          static_cast<float>(constants_.chanceGain),
                          static_cast<float>(constants_.clearGain),
                          other.view(),
                          own.mutableView()});
    estimate.field = std::move(own);
  }

  Search search_;
  ContestConstants constants_;
};

}  // namespace

std::unique_ptr<Stage> MakeSearchContest(const Search& search, const ContestConstants& constants) {
  return std::make_unique<SearchContest>(search, constants);
}

}  // namespace cudafilters
