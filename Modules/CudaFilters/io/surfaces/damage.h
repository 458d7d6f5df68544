#pragma once

#include <functional>
#include <string>

// Damage that VTK's readers do not report.

namespace cudafilters::io {

/// Whether an STL or PLY file ends before its header says that it should.
bool IsCutShort(const std::string& path, const std::string& extension);

/// Whether `read` ends a child process abnormally, as VTK's readers do on some damaged files.
bool Crashes(const std::function<void()>& read);

}  // namespace cudafilters::io
