#pragma once

#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "core/memory/launchers.h"

namespace cudafilters {

/// A move-only array in the memory of one back end. Its contents start uninitialised. Allocation and upload are queued
/// on the executor's stream, so wait for the executor before a call with another stream uses the array.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);
  using Owner = std::conditional_t<kBuiltWithCuda, std::variant<Host, Cuda>, std::variant<Host>>;

 public:
  Buffer() = default;
  Buffer(const Owner& owner, std::size_t size) : owner_(owner), size_(size) {
    Visit([&](const auto& on) { data_ = static_cast<T*>(Allocate(on, bytes())); });
  }
  Buffer(const Executor& executor, std::size_t size)
      : Buffer(executor.Dispatch([](const auto& on) { return Owner(on); }), size) {}
  template <class On>
  Buffer(const On& ownerOrExecutor, const std::vector<T>& values) : Buffer(ownerOrExecutor, values.size()) {
    CopyFrom(values.data());
  }
  Buffer(Buffer&& other) noexcept { Swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).Swap(*this);
    return *this;
  }
  ~Buffer() {
    Visit([&](const auto& on) { Free(on, data_, bytes()); });
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }

  void Zero() {
    Visit([&](const auto& on) { FillWithZeros(on, data_, bytes()); });
  }
  /// Fills the buffer from host memory.
  void CopyFrom(const T* source) {
    Visit([&](const auto& on) { CopyIn(on, data_, source, bytes()); });
  }
  /// Waits for queued work, and copies the buffer to host memory.
  void CopyTo(T* destination) const {
    Visit([&](const auto& on) { CopyOut(on, destination, data_, bytes()); });
  }
  std::vector<T> ToVector() const {
    std::vector<T> values(size_);
    CopyTo(values.data());
    return values;
  }

 private:
  template <class Action>
  void Visit(const Action& action) const {
    if (size_ == 0) {
      return;
    }
    if (const Host* host = std::get_if<Host>(&owner_)) {
      action(*host);
    } else if constexpr (kBuiltWithCuda) {
      action(*std::get_if<std::variant_size_v<Owner> - 1>(&owner_));
    }
  }
  void Swap(Buffer& other) noexcept {
    std::swap(owner_, other.owner_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  Owner owner_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace cudafilters
