#include "Testing/Support/shell.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "core/base/stopwatch.h"

namespace cudafilters {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "cudafilters-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::runtime_error("Cannot create " + pattern);
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Outcome Execute(std::vector<std::string> words) {
  const TemporaryFolder folder;
  words.insert(words.begin(), "env");
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) {
    arguments[i] = words[i].data();
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (folder / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (folder / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  Stopwatch stopwatch;
  pid_t child = 0;
  int status = 0;
  const bool started = posix_spawnp(&child, "env", &actions, nullptr, arguments.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  if (!started || waitpid(child, &status, 0) != child) {
    throw std::runtime_error("Cannot run " + words[1]);
  }
  const double seconds = stopwatch.Lap();
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), ReadText(folder / "out"),
          ReadText(folder / "err"), seconds};
}

std::string CommandPath() {
  return fs::read_symlink("/proc/self/exe").replace_filename("cudafilters");
}

bool HasSurfaces() {
  return fs::exists(fs::path(CommandPath()).replace_filename("libcudafilters_surfaces.so"));
}

std::string ReadText(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::string DataPath(const std::string& name) {
  const char* folder = std::getenv("CUDAFILTERS_DATA");
  return fs::path(folder != nullptr ? folder : "../shared/data") / name;
}

}  // namespace cudafilters
