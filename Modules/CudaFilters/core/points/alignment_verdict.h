#pragma once

#include "core/points/alignment.h"

namespace cudafilters::matching {

/// A winner whose misfit is more than this share of a different pose's is not the only answer.
constexpr double kSafeRivalRatio = 0.85;

/// The reasons, in a result's evidence, to distrust it.
std::vector<std::string> DoubtsAbout(const AlignmentResult& result);

}  // namespace cudafilters::matching
