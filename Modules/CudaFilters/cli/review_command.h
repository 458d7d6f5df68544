#pragma once

#include <string>
#include <vector>

#include "cli/exit_status.h"

namespace cudafilters::cli {

struct ReviewOptions {
  std::vector<std::string> folders;
  std::string output;
};

ExitStatus RunReview(const ReviewOptions& options);

}  // namespace cudafilters::cli
