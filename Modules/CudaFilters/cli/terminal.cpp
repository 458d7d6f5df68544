#include "cli/terminal.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <iostream>

#include "io/image_reader.h"

namespace cudafilters::cli {
namespace {

std::atomic<bool> interrupted{false};

// A second signal ends the process at once.
void Interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

constexpr const char* kClearLine = "\r\033[K";

}  // namespace

Context StartWhileReading(Backend backend, const std::function<void()>& read, const std::string& heavyInput) {
  // Under `auto`, a small job ends sooner on the host than CUDA starts.
  constexpr std::uintmax_t kHeavyBytes = 1 << 18;
  std::error_code notAFile;  // The size of a folder, or of a DICOM series in one, is then the largest number.
  const bool heavy = !heavyInput.empty() && std::filesystem::file_size(heavyInput, notAFile) > kHeavyBytes;
  const bool mayStayOnHost = !heavy && RequestedBackend(backend) == Backend::Auto;
  // CUDA sets up eight queues to the GPU, and takes them down at the end. That is a tenth of a second, and we fill one.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  auto resolved = std::async(std::launch::async, ResolveBackend, mayStayOnHost ? Backend::Host : backend);
  io::ReadingNotes notes;
  {
    const Silence silence;
    read();
  }
  for (const std::string& note : notes.sentences) {
    Say(note);
  }
  std::signal(SIGINT, Interrupt);
  std::signal(SIGTERM, Interrupt);
  Context context;
  resolved.get();  // Throws now if the back end is not usable.
  context.backend = backend;
  context.cancelled = [] { return interrupted.load(); };
  if (isatty(STDERR_FILENO) != 0) {
    context.progress = [](double fraction, const std::string& stage) {
      std::cerr << kClearLine << std::lround(100 * fraction) << "% " << stage << std::flush;
    };
  }
  return context;
}

void Say(const std::string& sentence) {
  if (!sentence.empty()) {
    ClearProgress();
    std::cerr << "cudafilters: " << sentence << '\n';
  }
}

void ClearProgress() {
  if (isatty(STDERR_FILENO) != 0) {
    std::cerr << kClearLine << std::flush;
  }
}

Silence::Silence() : out_(dup(STDOUT_FILENO)), err_(dup(STDERR_FILENO)) {
  std::fflush(nullptr);
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  close(nowhere);
}

Silence::~Silence() {
  std::fflush(nullptr);
  dup2(out_, STDOUT_FILENO);
  dup2(err_, STDERR_FILENO);
  close(out_);
  close(err_);
}

}  // namespace cudafilters::cli
