#pragma once

#include <optional>
#include <string>

#include "cli/files/image_reader.h"
#include "core/registration/registration.h"

namespace cudafilters::cli {

enum class ExitStatus { Done = 0, Failed = 1, BadInput = 2, Doubtful = 3 };

struct RegisterOptions {
  ImageSource fixed{"", "The fixed image", std::nullopt, "--fixed-volume"};
  ImageSource moving{"", "The moving image", std::nullopt, "--moving-volume"};
  std::optional<std::string> fixedMask;
  std::optional<std::string> movingMask;
  std::string initial = "search";  ///< "search", "header", or a transform file.
  std::string output;
  RegistrationSettings settings;
  Backend backend = Backend::Auto;
};

ExitStatus RunRegister(const RegisterOptions& options);

/// Prints the version, and what each back end would run on.
ExitStatus RunInfo(Backend backend);

}  // namespace cudafilters::cli
