#pragma once

#include "cli/exit_status.h"
#include "core/template/template.h"
#include "io/transform_file.h"

namespace cudafilters::cli {

struct TemplateOptions {
  std::vector<std::string> images;
  std::string output;
  TemplateSettings settings;
  Backend backend = Backend::Auto;
};

ExitStatus RunTemplate(const TemplateOptions& options);

struct FuseOptions {
  std::string image;
  std::vector<std::pair<std::string, std::string>> atlases;  ///< Each image with its labels.
  std::string output;
  RegistrationSettings settings = TemplateSettings().registration;
  Backend backend = Backend::Auto;
};

ExitStatus RunFuse(const FuseOptions& options);

struct ComposeOptions {
  std::vector<io::TransformFile> transforms;  ///< The first acts first.
  std::string reference;
  std::string output;
  Backend backend = Backend::Auto;
};

ExitStatus RunCompose(const ComposeOptions& options);

}  // namespace cudafilters::cli
