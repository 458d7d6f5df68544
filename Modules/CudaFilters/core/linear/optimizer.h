#pragma once

#include "core/pose/pose_space.h"
#include "core/similarity/pose_sums.h"

namespace cudafilters {

/// BFGS (Nocedal and Wright 2006, chapter 6) within a trust radius, for one pose. The cost jumps whenever a sample
/// enters or leaves the overlap, so unless it changes clearly, a step is judged by the gradients at its two ends. The
/// optimiser thus converges on the zero of the gradient, and gains nothing from edging badly matched parts out of view.
struct Optimizer {
  Affine pose;  ///< The last accepted one.
  Affine trial;
  Match match{};
  Motion gradient{};
  Motion step{};
  std::array<Motion, 12> inverseHessian{};
  double radius = 0;
  int iterations = 0;
  int shortSteps = 0;
  bool curved = false;  ///< Whether `inverseHessian` rests on a measured curvature.
  bool converged = false;
};

/// Takes in the metric at each active pose's trial, and places the next trial.
struct AdvanceOptimizer {
  static constexpr double kClearChange = 0.02;

  PoseSpace space;
  Affine frameToIndex;
  double unrelatedCost;  ///< The level from which a change of cost is measured.
  double longestStep;
  double tolerance;
  int mostIterations;
  /// Where no pose fits everywhere, a local measure has plateaus. The optimiser would creep across one, and rounding
  /// would decide whether it gets to the next hollow.
  bool restsOnPlateaus;
  const Match* matches;
  GradientReader gradients;
  Optimizer* optimizers;
  Placement* placements;
  double* costs;  ///< `mostIterations` for each pose.

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t pose) const {
    if (!placements[pose].active) {
      return;
    }
    Optimizer& state = optimizers[pose];
    const Match match = matches[pose];
    const Motion gradient = space.Gradient(frameToIndex * state.trial, gradients(team, pose));
    const Motion step = state.step;
    const bool first = state.iterations == 0;
    const bool keptOverlap = match.points >= 0.7 * state.match.points;
    const double rise = match.cost - state.match.cost;
    const bool clear = std::abs(rise) > kClearChange * std::abs(state.match.cost - unrelatedCost);
    const bool downhill = clear ? rise < 0 : Dot(gradient, step) + Dot(state.gradient, step) < 0;
    const bool accepted = first || (keptOverlap && downhill);

    if (first) {
      Reset(team, state, 0.5 * longestStep / std::max(std::sqrt(Dot(gradient, gradient)), 1e-100));
    } else if (keptOverlap) {
      Learn(team, state, gradient);
    }
    team.Sync();
    if (team.rank == 0) {
      const double length = std::sqrt(Dot(step, step));
      state.radius = first ? longestStep : accepted ? std::min(longestStep, 2 * state.radius) : 0.5 * length;
      if (accepted) {
        state.pose = state.trial;
        state.match = match;
        state.gradient = gradient;
      }
    }
    team.Sync();
    for (int row = team.rank; row < 12; row += team.size) {
      state.step[row] = -Dot(state.inverseHessian[row], state.gradient);
    }
    team.Sync();
    if (team.rank == 0) {
      double* const history = costs + pose * mostIterations;
      history[state.iterations++] = state.match.cost;
      PlaceTrial(state, restsOnPlateaus && IsOnPlateau(history, state.iterations), placements[pose]);
    }
  }

 private:
  template <class Team>
  CUDAFILTERS_HD static void Reset(const Team& team, Optimizer& state, double scale) {
    for (int entry = team.rank; entry < 144; entry += team.size) {
      state.inverseHessian[entry / 12][entry % 12] = entry / 12 == entry % 12 ? scale : 0;
    }
  }

  template <class Team>
  CUDAFILTERS_HD static void Learn(const Team& team, Optimizer& state, const Motion& gradient) {
    Motion change{};
    for (int i = 0; i < 12; ++i) {
      change[i] = gradient[i] - state.gradient[i];
    }
    const double curvature = Dot(state.step, change);
    const double changeSquared = Dot(change, change);
    if (curvature <= 0.02 * std::sqrt(Dot(state.step, state.step) * changeSquared)) {
      // The slope has not eased along the step, so the next may be longer.
      for (int entry = team.rank; entry < 144; entry += team.size) {
        state.inverseHessian[entry / 12][entry % 12] *= 1.5;
      }
      return;
    }
    if (!state.curved) {
      Reset(team, state, curvature / changeSquared);
    }
    team.Sync();
    Motion predicted{};
    for (int row = 0; row < 12; ++row) {
      predicted[row] = Dot(state.inverseHessian[row], change);
    }
    const double weight = 1 + Dot(predicted, change) / curvature;
    team.Sync();
    const Motion step = state.step;
    for (int row = team.rank; row < 12; row += team.size) {
      const double ownStep = state.step[row];
      const double ownPrediction = Dot(state.inverseHessian[row], change);
      for (int column = 0; column < 12; ++column) {
        state.inverseHessian[row][column] +=
            (ownStep * (weight * step[column] - predicted[column]) - ownPrediction * step[column]) * (1 / curvature);
      }
    }
    if (team.rank == 0) {
      state.curved = true;
    }
  }

  CUDAFILTERS_HD bool IsOnPlateau(const double* history, int iterations) const {
    constexpr int kSpan = 12;
    constexpr double kLeastChange = 1e-3;
    const double last = history[iterations - 1];
    return iterations > kSpan &&
           std::abs(last - history[iterations - 1 - kSpan]) < kLeastChange * std::abs(last - unrelatedCost);
  }

  CUDAFILTERS_HD void PlaceTrial(Optimizer& state, bool rests, Placement& placement) const {
    Motion step = state.step;
    const double length = std::sqrt(Dot(step, step));
    for (double& entry : step) {
      entry *= length > state.radius ? state.radius / length : 1;
    }
    state.step = step;
    state.shortSteps = std::min(length, state.radius) < tolerance ? state.shortSteps + 1 : 0;
    state.trial = space.Move(state.pose, step);
    placement = Placement(frameToIndex * state.trial);
    state.converged = rests || state.shortSteps >= 2;
    placement.active = !state.converged && state.iterations < mostIterations;
  }
};

}  // namespace cudafilters
