#include <cstring>
#include <memory>
#include <new>

#if defined(__linux__)
#include <sys/mman.h>
#endif

#include "core/memory/allocation_fault.h"
#include "core/memory/launchers.h"

namespace cudafilters {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::align_val_t AlignmentFor(std::size_t bytes) {
  return std::align_val_t{bytes >= kHugePage ? kHugePage : 64};
}

}  // namespace

void AdviseHugePages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#if defined(__linux__)
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) {
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);  // Only advice, so a refusal is no error.
  }
#endif
}

void* Allocate(const Host& /*host*/, std::size_t bytes) {
  if (AllocationFault::Strikes()) {
    throw std::bad_alloc();
  }
  void* memory = ::operator new(bytes, AlignmentFor(bytes));
  AdviseHugePages(memory, bytes);
  return memory;
}

bool Fits(const Host& /*host*/, std::size_t /*bytes*/) {
  return true;
}

void Free(const Host& /*host*/, void* memory, std::size_t bytes) noexcept {
  ::operator delete(memory, AlignmentFor(bytes));
}

void FillWithZeros(const Host& /*host*/, void* memory, std::size_t bytes) {
  std::memset(memory, 0, bytes);
}

void CopyIn(const Host& /*host*/, void* destination, const void* source, std::size_t bytes) {
  std::memcpy(destination, source, bytes);
}

void CopyOut(const Host& host, void* destination, const void* source, std::size_t bytes) {
  CopyIn(host, destination, source, bytes);
}

}  // namespace cudafilters
