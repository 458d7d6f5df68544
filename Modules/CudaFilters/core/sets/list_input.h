#pragma once

#include <string>

#include "core/memory/buffer.h"
#include "core/sets/sets.h"
#include "core/sets/words.h"

namespace cudafilters::sets {

/// A caller's lists, checked, in host memory.
class ListInput {
 public:
  /// `subject` opens error messages, as in "The first collection".
  ListInput(const Executor& executor, const SetLists& lists, const std::string& subject);

  const std::vector<std::int64_t>& offsets() const { return offsets_; }
  std::int64_t count() const { return static_cast<std::int64_t>(offsets_.size()) - 1; }
  std::int64_t length() const { return offsets_.back(); }
  /// The greatest element, or -1.
  std::int64_t largest() const { return largest_; }
  std::int64_t operator[](std::int64_t at) const { return WholeAt(elements_, type_, at); }

 private:
  std::vector<std::int64_t> offsets_;  ///< From 0.
  const void* elements_ = nullptr;
  PixelType type_;
  Buffer<std::byte> downloaded_;
  std::int64_t largest_ = -1;
};

/// Numbers the elements that occur in some lists from 0, in order, so that gaps between them cost nothing.
class Numbering {
 public:
  /// Leaves every element as it is.
  Numbering() = default;
  Numbering(const Host& host, const std::vector<const ListInput*>& inputs);

  std::int64_t count() const { return count_; }
  std::uint32_t operator()(std::int64_t element) const;

 private:
  std::int64_t count_ = 0;
  std::vector<std::uint32_t> table_;  ///< By element, if the largest is small enough.
  std::vector<std::int64_t> sorted_;  ///< Otherwise.
};

/// Writes each set's distinct numbers to `elements`, from the set's offset on, and returns how many each has.
std::vector<std::uint32_t> WriteDistinct(const Host& host, const ListInput& input, const Numbering& numbering,
                                         std::uint32_t* elements);

}  // namespace cudafilters::sets
