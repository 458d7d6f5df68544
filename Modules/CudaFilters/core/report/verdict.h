#pragma once

#include <string>
#include <vector>

namespace cudafilters {

/// Whether to trust an alignment, and the figures on which that rests.
template <class Figures>
struct BasicVerdict {
  std::vector<std::string> doubts;  ///< A clause for each reason to distrust the alignment.
  Figures evidence;

  bool Doubtful() const { return !doubts.empty(); }
};

}  // namespace cudafilters
