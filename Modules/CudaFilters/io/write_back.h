#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace cudafilters::io {

/// Lets the disk start on a finished file while others are being made, so that publishing waits less for it.
inline void StartWriteBack([[maybe_unused]] const std::filesystem::path& path) {
#if defined(__linux__)
  if (const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC); file >= 0) {
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);  // A failure shows when the file is synced.
    close(file);
  }
#endif
}

}  // namespace cudafilters::io
