#pragma once

#include <functional>
#include <string>

// Damage that VTK's readers do not report.

namespace cudafilters::io {

/// Whether an STL or PLY file ends before its header says that it should.
bool IsCutShort(const std::string& path, const std::string& extension);

/// Throws `InputError`, which `subject` opens, if a PLY or VTK file of text seems to stop within its last number.
void RefuseCutText(const std::string& path, const std::string& subject);

/// Whether `read` ends a child process abnormally, as VTK's readers do on some damaged files.
bool Crashes(const std::function<void()>& read);

}  // namespace cudafilters::io
