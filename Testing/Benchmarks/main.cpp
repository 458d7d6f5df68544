#include <iostream>

#include "Testing/Benchmarks/benchmarks.h"
#include "core/base/executor.h"

int main(int argc, char** argv) try {
  using namespace cudafilters;
  BenchmarkGroups chosen = argc > 1 ? BenchmarkGroups{} : Groups();
  for (const std::string& name : std::vector<std::string>(argv + 1, argv + argc)) {
    if (Groups().count(name) == 0) {
      std::string names;
      for (const auto& group : Groups()) {
        names += " [" + group.first + "]";
      }
      throw InputError("usage: cudafilters_benchmarks" + names);
    }
    chosen[name] = Groups()[name];
  }
  std::cout << "On " << Executor({}).DeviceName() << ", with " << ResolveThreads(0) << " host threads\n";
  Table table;
  for (const auto& group : chosen) {
    group.second(table);
  }
  std::cout << table.shortRows() << " rows are short of their target\n";
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
