#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cudafilters {

/// A fresh folder that goes, with its contents, when this object does.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int status;  ///< 127 if the program was not found, and negative if a signal ended it.
  std::string out;
  std::string err;
  double seconds;
};

/// Runs a program, without a shell. Leading words of the form NAME=VALUE set its environment.
Outcome Execute(std::vector<std::string> words);

/// The `cudafilters` that lies beside the running program.
std::string CommandPath();
/// Whether the command has its library for surface files, which a build without VTK lacks, and perhaps a pack.
bool HasSurfaces();

std::string ReadText(const std::string& path);

/// A path under CUDAFILTERS_DATA, which is ../shared/data by default.
std::string DataPath(const std::string& name = "");

}  // namespace cudafilters
