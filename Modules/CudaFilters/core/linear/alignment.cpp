#include "core/linear/alignment.h"

#include "core/linear/tournament.h"
#include "core/linear/verdict.h"

namespace cudafilters {
namespace {

struct Choice {
  Candidate chosen;
  std::vector<Candidate> rivals{};
  std::optional<StructureRanking> ranking{};

  bool ByStructure() const { return ranking && ranking->chose; }
};

void ChooseByStructure(const Executor& executor, const Scene& scene, const LinearPlan& plan, Entrants entrants,
                       Choice& choice) {
  constexpr std::size_t kFinalists = 3;
  entrants.finalists.resize(std::min(entrants.finalists.size(), kFinalists));
  entrants.finalists.insert(entrants.finalists.begin(), choice.chosen);
  for (const Affine& hint : plan.hints) {
    entrants.finalists.push_back({scene.ToPose(hint)});
  }
  StructureRanking& ranking =
      choice.ranking.emplace(RankByStructure(executor, scene, plan.model, *plan.structure, entrants, plan.constants));
  const Candidate& start = ranking.FromStart();
  const Candidate& best =
      plan.search && ranking.poses.front().structure > plan.constants.clearlyBetter * start.structure
          ? ranking.poses.front()
          : start;
  ranking.chose = plan.iterations > 0 && ShowsStructure(best, plan.model);
  if (ranking.chose) {
    std::vector<Candidate> alone{best};
    if (plan.model > TransformModel::Rigid) {
      // Between subjects the finer levels have many small peaks, so every start has to reach them from one place.
      Refine(executor, scene,
             {Scene::kJudgedLevel, plan.model, *plan.structure, static_cast<int>(plan.constants.settlingIterations),
              plan.constants.finalTolerance},
             alone);
    }
    choice.chosen = std::move(alone.front());
  }
}

Choice Choose(const Executor& executor, const Scene& scene, const LinearPlan& plan, Effort effort) {
  // The rivals may turn even if the result may not: a shift cannot align a turned image, and the verdict should say so.
  const TransformModel rivalModel = std::max(plan.model, TransformModel::Rigid);
  Entrants entrants = RunTournament(executor, scene, rivalModel, plan.coarse, effort);
  Choice choice{{scene.start, true}, entrants.finalists};
  if (rivalModel != plan.model) {
    entrants = RunTournament(executor, scene, plan.model, plan.coarse, effort);
  }
  if (plan.iterations > 0) {
    choice.chosen = plan.search ? Winner(scene, entrants.finalists) : entrants.finalists.front();
  }
  // A single slice has no structure across its plane by which to place it in a volume.
  if (plan.structure && scene.probe.Dimension() == scene.target.Dimension()) {
    ChooseByStructure(executor, scene, plan, std::move(entrants), choice);
  }
  return choice;
}

// Takes the chosen candidate from the judged level to the finest.
void Polish(const Executor& executor, const Scene& scene, const LinearPlan& plan, Choice& choice,
            std::vector<PlanStep>& steps, const PhaseObserver& observe) {
  const LinearConstants& constants = plan.constants;
  const std::size_t first = Scene::kJudgedLevel + 1;
  // A deformation takes up what the finer levels would find.
  const std::size_t finest = plan.deforms ? first : scene.levels.size() - 1;
  const auto refine = [&](Metric metric, std::size_t level, bool isLast, std::vector<Candidate>& alone) {
    const double tolerance = plan.deforms ? constants.tolerance : isLast ? constants.finalTolerance : 0.02;
    Refine(executor, scene, {level, plan.model, metric, plan.iterations, tolerance}, alone);
    observe("refine", 0.6 + 0.3 * static_cast<double>(level) / static_cast<double>(finest), false);
  };
  const auto refined = [&](std::size_t from) {
    std::vector<Candidate> alone{choice.chosen};
    for (std::size_t level = from; level <= finest && plan.iterations > 0; ++level) {
      refine(plan.fine, level, level == finest, alone);
    }
    return std::move(alone.front());
  };
  const auto accept = [&](Metric metric, Candidate candidate) {
    choice.chosen = std::move(candidate);
    steps.push_back({"refinement", plan.model, {metric}});
  };
  if (!choice.ByStructure()) {
    accept(plan.fine, refined(first));
    return;
  }
  std::size_t last = finest;
  while (last > first && static_cast<double>(scene.levels[last].probe.geometry.Voxels()) > constants.mostDetailVoxels) {
    --last;
  }
  // Where the details of a level have nothing in common, a stretch would end on whichever chance peak is nearest. Only
  // the deformation of a volume is sure to make up for that.
  const bool wary = plan.model > TransformModel::Rigid && (!plan.deforms || scene.planar);
  const auto sharesDetail = [&](std::size_t level, const Affine& pose) {
    std::vector<Candidate> scored{{pose}};
    Refine(executor, scene, {level, plan.model, *plan.structure, 1, 0}, scored);
    return scored.front().structure > constants.leastDetail;
  };
  std::vector<Candidate> detailed{choice.chosen};
  std::size_t next = first;
  for (; next <= last && (!wary || sharesDetail(next, detailed.front().pose)); ++next) {
    refine(plan.detail, next, next == last, detailed);
  }
  if (next > first) {
    accept(plan.detail, std::move(detailed.front()));
  }
  if (last < finest || (plan.model > TransformModel::Rigid && !plan.deforms)) {
    // The fine measure is the more precise on clean scans, above all for a stretch, which hardly turns a soft edge.
    // Shading would carry it off, so structure has a veto.
    Candidate finer = refined(std::min(next, finest));
    if (scene.Distance(finer.pose, choice.chosen.pose) < constants.leash * scene.levels[next - 1].cell) {
      accept(plan.fine, std::move(finer));
    }
  }
}

}  // namespace

LinearResult AlignLinearly(const Executor& executor, const ResidentPair& pair, const LinearPlan& plan,
                           const PhaseObserver& observe) {
  const Scene scene(executor, pair, MeasureFor(plan.fine).traits(), plan.initial);
  observe("pyramid", 0.2, true);

  const auto judge = [&](const Choice& choice) {
    return Judge(executor, scene, choice.chosen, plan.deforms ? TransformModel::Deformable : plan.model, choice.rivals,
                 choice.ranking);
  };
  const bool held = plan.iterations == 0;
  Choice choice = Choose(executor, scene, plan, Effort::Usual);
  if (plan.search && !held && judge(choice).Doubtful()) {
    observe("search", 0.3, false);
    Choice other = Choose(executor, scene, plan, Effort::Thorough);
    if (choice.ByStructure() || other.ByStructure() ? other.chosen.structure > choice.chosen.structure
                                                    : other.chosen.score > choice.chosen.score) {
      std::swap(choice, other);
    }
    choice.rivals.insert(choice.rivals.end(), other.rivals.begin(), other.rivals.end());
    if (choice.ranking) {
      std::vector<Candidate>& poses = choice.ranking->poses;
      const auto middle = poses.insert(poses.end(), other.ranking->poses.begin(), other.ranking->poses.end());
      std::inplace_merge(poses.begin(), middle, poses.end(),
                         [](const Candidate& a, const Candidate& b) { return a.structure > b.structure; });
    }
  }
  observe("search", 0.6, true);

  LinearResult result;
  result.steps.push_back({"tournament", plan.model, {plan.coarse}});
  if (choice.ranking) {
    result.steps.push_back({"structure", plan.model, {*plan.structure}});
  }
  Polish(executor, scene, plan, choice, result.steps, observe);
  observe("refine", 0.9, true);

  result.transform = held ? plan.initial : scene.ToTransform(choice.chosen.pose);
  result.unstretched = choice.ByStructure() ? scene.ToTransform(choice.ranking->rigid) : result.transform;
  result.keptStart = choice.chosen.fromStart;
  result.stages = choice.chosen.stages;
  result.region = scene.fixedRegion;
  result.movingRegion = scene.movingRegion;
  result.verdict = judge(choice);
  if (plan.witness && scene.probe.Dimension() == scene.target.Dimension()) {
    HearWitness(executor, scene, choice.chosen, plan.model, *plan.witness, result.verdict);
  }
  observe("verdict", 0.95, true);
  return result;
}

}  // namespace cudafilters
