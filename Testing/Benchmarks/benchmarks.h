#pragma once

#include "Testing/Benchmarks/table.h"

namespace cudafilters {

/// The library in a warm process, on the chosen back end.
void BenchmarkRigid(Table& table);
/// The command on the chosen back end beside ANTs, and on two host threads beside elastix.
void BenchmarkCommand(Table& table);
void BenchmarkParzen(Table& table);

}  // namespace cudafilters
