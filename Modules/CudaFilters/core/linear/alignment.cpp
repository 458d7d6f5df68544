#include "core/linear/alignment.h"

#include "core/linear/tournament.h"
#include "core/linear/verdict.h"

namespace cudafilters {
namespace {

struct Choice {
  Candidate chosen;
  std::vector<Candidate> rivals;
};

Choice Choose(const Executor& executor, const Scene& scene, const LinearPlan& plan, Effort effort) {
  // The rivals may turn even if the result may not: a shift cannot align a turned image, and the verdict should say so.
  const TransformModel rivalModel = std::max(plan.model, TransformModel::Rigid);
  Choice choice{{scene.start, true}, RunTournament(executor, scene, rivalModel, plan.coarse, effort)};
  if (plan.iterations > 0) {
    const std::vector<Candidate> finalists =
        rivalModel == plan.model ? choice.rivals : RunTournament(executor, scene, plan.model, plan.coarse, effort);
    choice.chosen = plan.search ? Winner(scene, finalists) : finalists.front();
  }
  return choice;
}

// Takes the chosen candidate from the judged level to the finest.
Candidate Polish(const Executor& executor, const Scene& scene, const LinearPlan& plan, Candidate chosen,
                 const PhaseObserver& observe) {
  std::vector<Candidate> alone{std::move(chosen)};
  const std::size_t finest = scene.levels.size() - 1;
  for (std::size_t level = Scene::kJudgedLevel + 1; level <= finest; ++level) {
    Refine(executor, scene, {level, plan.model, plan.fine, plan.iterations, level == finest ? 0.002 : 0.01}, alone);
    observe("refine", 0.6 + 0.3 * static_cast<double>(level) / static_cast<double>(finest), false);
  }
  return std::move(alone.front());
}

}  // namespace

LinearResult AlignLinearly(const Executor& executor, const ResidentPair& pair, const LinearPlan& plan,
                           const PhaseObserver& observe) {
  const Scene scene(executor, pair, MeasureFor(plan.fine).traits(), plan.initial);
  observe("pyramid", 0.2, true);

  const TransformModel judged = plan.deforms ? TransformModel::Deformable : plan.model;
  const bool held = plan.iterations == 0;
  Choice choice = Choose(executor, scene, plan, Effort::Usual);
  if (plan.search && !held && Judge(executor, scene, choice.chosen, judged, choice.rivals).Doubtful()) {
    observe("search", 0.3, false);
    Choice second = Choose(executor, scene, plan, Effort::Thorough);
    choice.rivals.insert(choice.rivals.end(), second.rivals.begin(), second.rivals.end());
    if (second.chosen.score > choice.chosen.score) {
      choice.chosen = std::move(second.chosen);
    }
  }
  Candidate& chosen = choice.chosen;
  observe("search", 0.6, true);

  if (!held) {
    chosen = Polish(executor, scene, plan, std::move(chosen), observe);
  }
  observe("refine", 0.9, true);

  LinearResult result;
  result.transform = held ? plan.initial : scene.ToTransform(chosen.pose);
  result.keptStart = chosen.fromStart;
  result.stages = chosen.stages;
  result.region = scene.fixedRegion;
  result.verdict = Judge(executor, scene, chosen, judged, choice.rivals);
  observe("verdict", 0.95, true);
  return result;
}

}  // namespace cudafilters
