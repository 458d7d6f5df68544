#pragma once

#include <optional>
#include <string>

#include "cli/exit_status.h"
#include "core/motion/stabilize.h"
#include "io/image.h"

namespace cudafilters::cli {

enum class CorrectedGrid { Reference, Series };
inline std::vector<std::string> NamesOf(CorrectedGrid /*tag*/) {
  return {"reference", "series"};
}

struct StabilizeOptions {
  std::string series;
  std::string output;
  std::optional<std::string> reference;  ///< A volume's number, or a path.
  CorrectedGrid grid = CorrectedGrid::Reference;
  std::optional<PixelType> outputType;
  StabilizeSettings settings;
  Backend backend = Backend::Auto;
};

ExitStatus RunStabilize(const StabilizeOptions& options);

}  // namespace cudafilters::cli
