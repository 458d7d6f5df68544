#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <vector>

// How the plug-in tells `cudafilters accelerate` what it did. Every process appends lines of cells with tabs between
// them to one file. The cells are the version, the program's name, and then one of:
//   nothing                                             the plug-in was loaded
//   a sentence                                          such as why it stood down
//   class, step, back end, reason, calls, nanoseconds   an entry of CudaExecutionLog

namespace cudafilters::plugin {

constexpr const char* kRecordVariable = "CUDAFILTERS_ACCELERATE_RECORD";
constexpr const char* kRecordVersion = "1";

/// False if no `accelerate` is listening. One write keeps a line whole among those of other processes.
inline bool Record(std::vector<std::string> cells) {
  const char* path = std::getenv(kRecordVariable);
  const int file = path != nullptr ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  if (file < 0) {
    return false;
  }
  cells.insert(cells.begin(), {kRecordVersion, program_invocation_short_name});
  std::string line;
  for (std::string& cell : cells) {
    std::replace_if(
        cell.begin(), cell.end(), [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
    line += cell + '\t';
  }
  line.back() = '\n';
  const bool written = write(file, line.data(), line.size()) > 0;
  close(file);
  return written;
}

}  // namespace cudafilters::plugin
