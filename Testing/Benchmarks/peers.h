#pragma once

#include <optional>
#include <string>

#include "Testing/Support/shell.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters {

/// Runs peers/cupy_`family`.py, which lies beside the programs, for one row.
Outcome RunCupy(const std::string& family, const std::string& row);

/// A file of MRIcron's templates, which are in CUDAFILTERS_TEMPLATES or where Debian puts them.
std::string TemplatePath(const std::string& name);

struct CommandRun {
  double seconds;
  Affine transform;
};

// Each registers two files rigidly with a program from PATH, and returns nothing if it is not there.

/// The rigid stage of antsRegistrationSyNQuick.sh, writing no image.
std::optional<CommandRun> RunAnts(const std::string& fixed, const std::string& moving, int threads);
/// The settings of elastix's default rigid parameter map, with a linearly interpolated result image like ours.
std::optional<CommandRun> RunElastix(const std::string& fixed, const std::string& moving, int threads);

/// The three stages of antsRegistrationSyNQuick.sh, if ANTs is on PATH.
std::optional<TransformChain> RunAntsSyN(const std::string& fixed, const std::string& moving);

}  // namespace cudafilters
