#pragma once

#include <map>

#include "Testing/Benchmarks/table.h"

namespace cudafilters {

using BenchmarkGroups = std::map<std::string, void (*)(Table&)>;

inline BenchmarkGroups& Groups() {
  static BenchmarkGroups groups;
  return groups;
}

/// A static object of this type adds a group of rows to the program, under the name that selects it.
struct BenchmarkGroup {
  BenchmarkGroup(const std::string& name, void (*run)(Table&)) { Groups()[name] = run; }
};

/// With this flag, a job's name and a back end, the program calls `PrintFirstCall` and does nothing else.
constexpr const char* kFirstCallFlag = "--first-call";
/// Prints the milliseconds that a job of the group "backends" takes, and where it ran.
void PrintFirstCall(const std::string& name, const std::string& backend);

}  // namespace cudafilters
