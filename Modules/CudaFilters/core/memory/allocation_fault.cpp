#include "core/memory/allocation_fault.h"

#include <atomic>

namespace cudafilters {
namespace {

std::atomic<std::int64_t> toGo{-1};

}  // namespace

AllocationFault::AllocationFault(std::int64_t earlier) {
  toGo = earlier;
}

AllocationFault::~AllocationFault() {
  toGo = -1;
}

bool AllocationFault::HasStruck() {
  return toGo < 0;
}

bool AllocationFault::Strikes() {
  return toGo >= 0 && toGo-- == 0;
}

}  // namespace cudafilters
