#include <iostream>
#include <map>

#include "Testing/Benchmarks/benchmarks.h"
#include "core/base/executor.h"

int main(int argc, char** argv) try {
  using namespace cudafilters;
  const std::map<std::string, void (*)(Table&)> groups{
      {"rigid", BenchmarkRigid}, {"command", BenchmarkCommand}, {"parzen", BenchmarkParzen}};
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) {
    names = {"parzen", "rigid", "command"};
  }
  if (std::any_of(names.begin(), names.end(), [&](const std::string& name) { return groups.count(name) == 0; })) {
    throw InputError("usage: cudafilters_benchmarks [parzen] [rigid] [command]");
  }
  std::cout << "On " << Executor({}).DeviceName() << ", with " << ResolveThreads(0) << " host threads\n";
  Table table;
  for (const std::string& name : names) {
    groups.at(name)(table);
  }
  std::cout << table.shortRows() << " rows are short of their target\n";
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
