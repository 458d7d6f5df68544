#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace cudafilters::cli {

/// Makes a set of output files appear whole or not at all. They are written in a hidden folder and then renamed.
/// Without a `Publish`, the destructor removes that folder and any that the constructor created.
class OutputFolder {
 public:
  /// Throws `InputError` if the folder cannot be written, or if one of `files` would replace one of `inputs`.
  OutputFolder(std::filesystem::path folder, std::vector<std::string> files, const std::vector<std::string>& inputs);
  ~OutputFolder() { CleanUp(); }
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  /// Calls `write` with the folder in which it has to create every file, and then moves them into place.
  void Publish(const std::function<void(const std::filesystem::path&)>& write);

 private:
  void CleanUp() noexcept;

  std::filesystem::path folder_;
  std::vector<std::string> files_;
  std::filesystem::path staging_;
  std::vector<std::filesystem::path> created_;  ///< Innermost first.
};

}  // namespace cudafilters::cli
