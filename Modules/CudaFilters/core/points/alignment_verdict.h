#pragma once

#include "core/points/alignment.h"

namespace cudafilters::matching {

/// A winner whose misfit is more than this share of a different pose's is not the only answer.
constexpr double kSafeRivalRatio = 0.85;

/// The standard error of the least certain turn, in radians, or stretch of a linear `model` that was fitted to pairs.
/// `points` are those among which their RMS `residual` was measured.
double PlayOf(const std::vector<Vec3>& points, double residual, TransformModel model, int dimension);

/// The reasons, in a result's evidence, to distrust it.
std::vector<std::string> DoubtsAbout(const AlignmentResult& result);

}  // namespace cudafilters::matching
