#pragma once

#include "core/base/cuda/runtime.cuh"
#include "core/memory/relay_schedule.h"

// Pageable memory crosses the bus several times slower than pinned memory, and pinning a whole image costs more than
// it saves. So large copies pass through small pinned slots.

namespace cudafilters {

/// As many threads as this can copy at once.
constexpr int kStagingLanes = 16;

/// Returns when the bytes have arrived. It is in no order with any stream, and any thread may call it.
void CopyStaged(int device, Direction direction, const Relay::Leg& leg);

char* Pin(std::size_t bytes);

}  // namespace cudafilters
