#include <cstdlib>
#include <iostream>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Support/shell.h"
#include "core/base/executor.h"

namespace cudafilters {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// The groups that hold the project's speed targets, as the manual lists them.
const Words kTargetGroups{"rigid",     "command", "deformable", "points",    "sets", "convolution", "resampling",
                          "histogram", "parzen",  "mattes",     "pipelines", "syn",  "backends"};

Words ChosenGroups(const Words& names) {
  Words all;
  std::string usage = "usage: cudafilters_benchmarks [--report FOLDER] [targets]";
  for (const auto& group : Groups()) {
    all.push_back(group.first);
    usage += " [" + group.first + "]";
  }
  Words chosen;
  for (const std::string& name : names) {
    if (name == "targets") {
      chosen.insert(chosen.end(), kTargetGroups.begin(), kTargetGroups.end());
    } else if (Groups().count(name) > 0) {
      chosen.push_back(name);
    } else {
      throw InputError(usage);
    }
  }
  return names.empty() ? all : chosen;
}

// A group that fails, as one does when two outputs differ, does not stop the others.
bool Run(const Words& groups, const fs::path& report) {
  // No row is to move to another back end because it is small.
  setenv("CUDAFILTERS_BACKEND", NameOf(ResolveBackend(Backend::Auto)).c_str(), 1);
  const std::string machine = Concat(Executor({}).DeviceName(), ", with ", ResolveThreads(0), " host threads");
  std::cout << "On " << machine << std::endl;
  Table table;
  bool whole = true;
  for (const std::string& group : groups) {
    try {
      table.StartGroup(group);
      Groups().at(group)(table);
    } catch (const std::exception& error) {
      std::cerr << "The group " << group << " FAILED: " << error.what() << '\n';
      whole = false;
    }
    if (!report.empty()) {
      table.WriteJson(machine, report / "benchmarks.json");
    }
  }
  std::cout << table.ShortRows() << " rows are short of their target\n";
  return whole;
}

}  // namespace
}  // namespace cudafilters

int main(int argc, char** argv) try {
  using namespace cudafilters;
  Words words(argv + 1, argv + argc);
  if (words.size() == 3 && words[0] == kFirstCallFlag) {
    PrintFirstCall(words[1], words[2]);
    return EXIT_SUCCESS;
  }
  fs::path report;
  if (words.size() >= 2 && words[0] == "--report") {
    report = words[1];
    words.erase(words.begin(), words.begin() + 2);
    fs::create_directories(report);
  }
  const bool whole = Run(ChosenGroups(words), report);
  if (!report.empty()) {
    const Outcome drawn =
        Execute({"python3", fs::path(CommandPath()).parent_path() / "report/write_report.py", report});
    if (drawn.status != 0) {
      throw Error("The table and the plots need python3 with matplotlib: " + drawn.err);
    }
  }
  return whole ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
