#pragma once

#include <optional>
#include <string>

#include "cli/exit_status.h"
#include "core/sets/intersection.h"

namespace cudafilters::cli {

struct IntersectOptions {
  std::string sets;
  std::optional<std::string> against;
  bool skipEmpty = false;
  std::string output;
  std::optional<double> minimum;
  std::optional<std::int64_t> best;
  IntersectionSettings settings;
  Backend backend = Backend::Auto;
};

ExitStatus RunIntersect(const IntersectOptions& options);

struct OverlapOptions {
  std::string first;
  std::string second;
  bool background = false;
  std::string output;
  Backend backend = Backend::Auto;
};

ExitStatus RunOverlap(const OverlapOptions& options);

}  // namespace cudafilters::cli
