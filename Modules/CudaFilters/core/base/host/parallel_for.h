#pragma once

#include <cstdint>
#include <functional>

#include "core/base/executor.h"

namespace cudafilters {

/// Runs `task(0)` to `task(count - 1)` in no set order, on the calling thread and a shared pool, and rethrows the
/// first exception. Cut work into tasks by its size and never by the thread count, so that results do not depend on it.
void ParallelFor(const Host& host, std::int64_t count, const std::function<void(std::int64_t)>& task);

}  // namespace cudafilters
