#pragma once

#include "core/memory/relay.h"

namespace cudafilters {

enum class Direction { Up, Down };

/// Copies a piece of a leg, and returns when it has arrived.
using CopyPiece = std::function<void(Direction, const Relay::Leg& piece)>;

/// Cuts the legs into pieces, and has threads copy each as soon as it may be. `relay.work` has to wait for its kernels.
void ScheduleRelay(const Host& host, const Relay& relay, const CopyPiece& copy);

}  // namespace cudafilters
