#pragma once

#include <filesystem>

#include "cli/register_inputs.h"

namespace cudafilters::cli {

/// The motion and the back end, as one sentence.
std::string Summary(const RegistrationResult& result);

/// The result's error map, which it has to have, in the space of `fixed`.
io::Image ErrorImage(const RegistrationResult& result, const io::Image& fixed);

/// Everything that `register` writes.
class RegisterOutputs {
 public:
  /// Both arguments have to outlive it. Throws `InputError` if two outputs would have one name.
  RegisterOutputs(const RegisterOptions& options, const RegisterInputs& inputs);

  std::vector<std::string> Names() const;
  /// Returns a warning, or nothing.
  std::string Write(const RegistrationResult& result, const io::Image& warped, const std::filesystem::path& folder,
                    const Context& context) const;

 private:
  /// The images that were asked for beside the warped one, with their names.
  std::vector<std::pair<std::string, io::Image>> ExtraImages(const RegistrationResult& result,
                                                             const Context& context) const;

  const RegisterOptions& options_;
  const RegisterInputs& inputs_;
};

}  // namespace cudafilters::cli
