#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace cudafilters {

/// A fuzzer's input as a file, for as long as this object lives.
struct InputFile {
  InputFile(std::string_view bytes, const std::string& extension)
      : path(std::filesystem::temp_directory_path() / ("cudafilters-fuzz-" + std::to_string(getpid()) + extension)) {
    std::ofstream(path, std::ios::binary) << bytes;
  }
  ~InputFile() { unlink(path.c_str()); }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  std::string path;
};

/// Calls `parse`, which may throw `Refusal` and nothing else.
template <class Refusal, class Parse>
void Allowing(const Parse& parse) {
  try {
    parse();
  } catch (const Refusal&) {
  }
}

}  // namespace cudafilters
