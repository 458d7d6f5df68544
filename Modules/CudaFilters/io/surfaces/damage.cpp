#include "io/surfaces/damage.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <fstream>

#include "core/base/names.h"
#include "io/surfaces/ply_file.h"
#include "io/text_cells.h"

namespace cudafilters::io {
namespace {

// A text file ends in "endsolid", and a binary one has a count.
bool StlIsCutShort(const std::string& path) {
  constexpr std::size_t kCountAt = 80;
  constexpr std::size_t kTriangleBytes = 50;
  constexpr std::size_t kLastLine = 1000;
  const std::string bytes = Concat(std::ifstream(path, std::ios::binary).rdbuf());
  std::uint32_t triangles = 0;
  if (bytes.size() >= kCountAt + sizeof(triangles)) {
    std::memcpy(&triangles, &bytes[kCountAt], sizeof(triangles));
  }
  return bytes.size() < kCountAt + sizeof(triangles) + kTriangleBytes * triangles &&
         LowerCase(bytes.substr(bytes.size() - std::min(bytes.size(), kLastLine))).find("endsolid") ==
             std::string::npos;
}

}  // namespace

bool IsCutShort(const std::string& path, const std::string& extension) {
  return (extension == ".stl" && StlIsCutShort(path)) || (extension == ".ply" && !ReadPly(path).whole);
}

void RefuseCutText(const std::string& path, const std::string& subject) {
  std::ifstream file(path, std::ios::binary);
  std::string opening(400, ' ');
  file.read(opening.data(), static_cast<std::streamsize>(opening.size()));
  file.clear();
  const bool text = opening.find("\nASCII") != std::string::npos || opening.find("\nformat ascii") != std::string::npos;
  if (text && std::isspace(file.seekg(-1, std::ios::end).get()) == 0) {
    RefuseCutNumber(ReadRecords(path, subject), Dialect{' '}, subject);
  }
}

bool Crashes(const std::function<void()>& read) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit noCoreDump{};
    setrlimit(RLIMIT_CORE, &noCoreDump);
    try {
      read();
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status != 0;
}

}  // namespace cudafilters::io
