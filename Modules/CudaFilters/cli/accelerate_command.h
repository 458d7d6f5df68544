#pragma once

#include <string>
#include <vector>

#include "cli/exit_status.h"

namespace cudafilters::cli {

struct AccelerateOptions {
  std::vector<std::string> words;  ///< The program and its arguments.
};

/// Returns the program's own status, or 128 plus the signal that ended it.
ExitStatus RunAccelerate(const AccelerateOptions& options);

}  // namespace cudafilters::cli
