#include "cli/accelerate_command.h"

#include <spawn.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <set>

#include "cli/terminal.h"
#include "itkCudaExecutionLog.h"
#include "plugin/record.h"

namespace cudafilters::cli {
namespace {

std::atomic<pid_t> acceleratedChild{0};
std::atomic<int> signalToPassOn{0};

void PassOnSignal() {
  if (const pid_t child = acceleratedChild; child > 0) {
    if (const int signal = signalToPassOn.exchange(0); signal != 0) {
      kill(child, signal);
    }
  }
}

// What the terminal sends, such as Ctrl-C, has reached a running child already.
void OnSignal(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code <= 0 || acceleratedChild == 0) {
    signalToPassOn = signal;
    PassOnSignal();
  }
}

// A signal that comes before the child is known is kept for it. One that is ignored, as under nohup, stays so for both.
void CatchSignalsForChild() {
  struct sigaction action {};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) {
      sigaction(signal, &action, nullptr);
    }
  }
}

int RunToItsEnd(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ); error != 0) {
    throw InputError(Concat("The program '", words[0], "' cannot be started (", std::strerror(error),
                            "); give its path, or add its folder to PATH."));
  }
  acceleratedChild = child;
  PassOnSignal();
  int status = 0;
  waitpid(child, &status, 0);
  acceleratedChild = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

class RecordFile {
 public:
  RecordFile() : path_(std::filesystem::temp_directory_path() / "cudafilters-record-XXXXXX") {
    const int file = mkstemp(path_.data());
    if (file < 0) {
      throw InputError(Concat("'", path_, "' cannot be made (", std::strerror(errno), "); set TMPDIR to a folder."));
    }
    close(file);
  }
  ~RecordFile() { unlink(path_.c_str()); }
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

struct ProgramRecord {
  std::vector<itk::CudaExecutionLog::Entry> entries;
  std::set<std::string> sentences;
};

std::map<std::string, ProgramRecord> ReadRecord(const std::string& path) {
  std::map<std::string, ProgramRecord> programs;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::istringstream text(line);
    std::vector<std::string> cells;
    for (std::string cell; std::getline(text, cell, '\t');) {
      cells.push_back(cell);
    }
    if (cells.size() < 2 || cells[0] != plugin::kRecordVersion) {
      continue;
    }
    ProgramRecord& program = programs[cells[1]];
    if (cells.size() == 3) {
      program.sentences.insert(cells[2]);
    } else if (cells.size() == 8) {
      program.entries.push_back({cells[2], cells[3], ParseName<Backend>(cells[4], "The plug-in's record"), cells[5],
                                 std::stoull(cells[6]), 1e-9 * std::stod(cells[7])});
    }
  }
  return programs;
}

void SayWhatRanWhere(const std::map<std::string, ProgramRecord>& programs, const std::string& started) {
  if (programs.empty()) {
    Say(Concat("Neither '", started, "' nor a program that it started loaded the plug-in, so nothing was accelerated; ",
               "use a build on a shared ITK, such as conda-forge's ANTs."));
  }
  for (const auto& [name, program] : programs) {
    for (const std::string& sentence : program.sentences) {
      Say(Concat(name, ": ", sentence));
    }
    if (!program.entries.empty()) {
      Say(Concat("What ran where in ", name, ":"));
      itk::CudaExecutionLog::Clear();
      std::for_each(program.entries.begin(), program.entries.end(), itk::CudaExecutionLog::Add);
      itk::CudaExecutionLog::Print(std::cerr);
    } else if (program.sentences.empty()) {
      Say(Concat(name, " loaded the plug-in, and reported no work that CudaFilters takes over."));
    }
  }
}

}  // namespace

ExitStatus RunAccelerate(const AccelerateOptions& options) {
  std::vector<std::string> words = options.words;
  if (!words.empty() && words[0] == "--") {
    words.erase(words.begin());
  }
  if (words.empty()) {
    throw InputError("No program was given; name one, as in 'cudafilters accelerate antsRegistration ...'.");
  }
  RequestedBackend(Backend::Auto);  // A misspelt setting is refused here, and not deep within the program.
  ResolveThreads(0);
  const std::string folder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/cudafilters/plugin";
  if (!std::filesystem::exists(folder + "/libcudafilters_plugin.so") || folder.find(':') != std::string::npos) {
    throw InputError(Concat("ITK cannot load the plug-in from '", folder,
                            "'; build CudaFilters on a shared ITK 5.4, and install it in a folder with no colon."));
  }
  const char* others = std::getenv("ITK_AUTOLOAD_PATH");
  setenv("ITK_AUTOLOAD_PATH", (others != nullptr && *others != 0 ? Concat(others, ":", folder) : folder).c_str(), 1);
  CatchSignalsForChild();
  const RecordFile record;
  setenv(plugin::kRecordVariable, record.path().c_str(), 1);
  const int status = RunToItsEnd(words);
  SayWhatRanWhere(ReadRecord(record.path()), words[0]);
  return static_cast<ExitStatus>(status);
}

}  // namespace cudafilters::cli
