#include "core/points/pose_contest.h"

#include "core/points/pose_votes.h"

namespace cudafilters::matching {
namespace {

// A misfit counts this many times, so that a pose far from the start has to be clearly better to win.
constexpr double kNearStartHandicap = 1.03;
constexpr double kSearchHandicap = 1.1;
// An affine fit says little about how well a deformation will do.
constexpr double kDeformableSearchHandicap = 1.3;

struct Entrant {
  Affine pose;
  double handicap = 1;
  bool fromStart = true;
  double misfit = 0;
};

struct Round {
  TransformModel model;
  Rule rule;
  double from;
  double to;
  int iterations;
  int probePoints;
};

// A scale far below the target's spacing sees no surface, only single points.
double Usable(const Problem& problem, double scale) {
  return problem.Limited(std::max(scale, 0.3 * problem.target.Whole().spacing()));
}

void Play(const Problem& problem, const Round& round, std::vector<Entrant>& entrants) {
  constexpr std::size_t kBatch = 2048;
  const Level& probe = problem.probe.AtMost(round.probePoints);
  for (std::size_t first = 0; first < entrants.size(); first += kBatch) {
    std::vector<Affine> poses(std::min(kBatch, entrants.size() - first));
    for (std::size_t k = 0; k < poses.size(); ++k) {
      poses[k] = entrants[first + k].pose;
    }
    Annealer annealer(problem, round.model, round.rule, poses);
    annealer.Cool(Usable(problem, round.from), Usable(problem, round.to), round.iterations, probe);
    const std::vector<Fit> fits = problem.Fits(probe, annealer.poses());
    for (std::size_t k = 0; k < poses.size(); ++k) {
      entrants[first + k].pose = annealer.poses()[k];
      entrants[first + k].misfit = std::fmin(fits[k].misfit, std::numeric_limits<double>::max());
    }
  }
}

// Keeps the best `count` that lie `apart` from each other, best first, and the best from the start in any case.
void Cull(const Problem& problem, std::size_t count, double apart, std::vector<Entrant>& entrants) {
  std::stable_sort(entrants.begin(), entrants.end(),
                   [](const Entrant& a, const Entrant& b) { return a.handicap * a.misfit < b.handicap * b.misfit; });
  std::vector<Entrant> kept;
  bool hasStart = false;
  for (const Entrant& entrant : entrants) {
    if (kept.size() >= count && !entrant.fromStart) {
      continue;
    }
    const auto twin = std::find_if(kept.begin(), kept.end(), [&](const Entrant& other) {
      return problem.Distance(entrant.pose, other.pose) < apart;
    });
    if (twin != kept.end()) {
      twin->handicap = std::min(twin->handicap, entrant.handicap);
      twin->fromStart = twin->fromStart || entrant.fromStart;
    } else if (kept.size() < count || !hasStart) {
      kept.push_back(entrant);
    }
    hasStart = hasStart || entrant.fromStart;
  }
  entrants = std::move(kept);
}

// Shifts along each axis and turns about it, both ways.
void AddNeighbours(const Affine& pose, int dimension, std::vector<Entrant>& entrants) {
  constexpr double kStep = 0.25;
  for (int axis = 0; axis < 3; ++axis) {
    for (const double step : {-kStep, kStep}) {
      if (axis < dimension) {
        entrants.push_back({pose * Affine{{}, step * Mat3{}[axis]}, kNearStartHandicap});
      }
      if (dimension == 3 || axis == 2) {
        entrants.push_back({pose * Affine{Rotation(Mat3{}[axis], step), {}}, kNearStartHandicap});
      }
    }
  }
}

// Notes the best of the other entrants that differs from the first.
void NoteRival(const Problem& problem, const std::vector<Entrant>& entrants, ContestResult& result) {
  for (const Entrant& rival : entrants) {
    const double distance = problem.Distance(rival.pose, entrants[0].pose);
    if (distance > kDistinctPoses && entrants[0].misfit / rival.misfit > result.rivalRatio) {
      result.rivalRatio = entrants[0].misfit / rival.misfit;
      result.rivalDistance = distance;
    }
  }
}

}  // namespace

ContestResult HoldContest(const Problem& problem, const Affine& start, const std::vector<Affine>& others,
                          int searchEffort) {
  const bool solid = problem.dimension == 3;
  const bool rigid = problem.model == TransformModel::Rigid;
  const double handicap = problem.model == TransformModel::Deformable ? kDeformableSearchHandicap : kSearchHandicap;
  const auto effort = static_cast<std::size_t>(std::max(searchEffort, 1));
  ContestResult result;
  std::vector<Entrant> entrants;
  // A wide scale reaches far, but pulls a part towards the middle of the whole. So given starts join at every scale.
  const auto enterGivenStarts = [&] {
    entrants.push_back({start});
    for (const Affine& other : others) {
      entrants.push_back({other, kNearStartHandicap, false});
    }
  };

  enterGivenStarts();
  entrants.push_back({{start.linear, {}}, kNearStartHandicap});
  const int centred = searchEffort * (solid ? 128 : 24);
  for (int k = 0; k < centred; ++k) {
    entrants.push_back({{SpreadRotation(k, centred, problem.dimension), {}}, handicap, false});
  }
  Play(problem, {TransformModel::Rigid, {}, std::max(0.4, problem.initialScale), 0.15, 16, 128}, entrants);
  problem.executor.Progress(0.15, "searching");

  if (searchEffort > 0) {
    for (const Affine& pose : VoteForPoses(problem, searchEffort * (solid ? 2048 : 360), searchEffort * 384)) {
      entrants.push_back({pose, handicap, false});
    }
  }
  AddNeighbours(start, problem.dimension, entrants);
  result.starts = static_cast<int>(entrants.size());
  enterGivenStarts();
  Play(problem, {TransformModel::Rigid, {}, 0.12, 0.06, 10, 128}, entrants);
  Cull(problem, effort * (rigid ? 64 : 24), rigid ? 0.05 : 0.15, entrants);
  problem.executor.Progress(0.35, "searching");

  const Rule plain{AlignmentMethod::EmIcp, false, problem.rule.twoWay};
  if (plain.twoWay) {
    Play(problem, {problem.model, plain, 0.2, 0.06, 30, 512}, entrants);
  } else {
    Play(problem, {TransformModel::Rigid, plain, 0.06, 0.03, 15, 256}, entrants);
  }
  Cull(problem, effort * 6, kDistinctPoses / 2, entrants);
  problem.executor.Progress(0.5, "comparing");

  entrants.push_back({start});
  const Round last{problem.model, {problem.rule.method, false, plain.twoWay}, rigid ? 0.04 : 0.06, 0.02, 24, 1024};
  Play(problem, last, entrants);
  Cull(problem, entrants.size(), kDistinctPoses / 2, entrants);
  NoteRival(problem, entrants, result);
  result.pose = entrants[0].pose;
  result.misfit = entrants[0].misfit;
  result.fromStart = entrants[0].fromStart;
  result.scale = Usable(problem, last.to);

  // Where the shapes can slide on each other, a pose that is pushed aside does not come back and fits as well.
  entrants = {{result.pose}};
  AddNeighbours(result.pose, problem.dimension, entrants);
  Play(problem, {TransformModel::Rigid, {}, 0.1, 0.02, 24, 256}, entrants);
  NoteRival(problem, entrants, result);
  problem.executor.Progress(0.65, "comparing");
  return result;
}

}  // namespace cudafilters::matching
