#pragma once

#include <optional>

#include "core/sets/list_input.h"
#include "core/sets/packing.h"

namespace cudafilters::sets {

/// Owns the arrays of `Lists`, but for the sizes.
struct ListBuffers {
  Buffer<std::int64_t> starts;
  Buffer<std::uint32_t> values;
};

/// Sets on a back end. They start as bits or as lists, and another form is made when it is first asked for.
class Collection {
 public:
  /// `first`, and `second` if there is one, over one universe.
  static std::vector<Collection> Load(const Executor& executor, const SetsView& first,
                                      const std::optional<SetsView>& second);

  std::int64_t count() const { return static_cast<std::int64_t>(sizes_.size()); }
  std::int64_t universe() const { return universe_; }
  std::int64_t words() const { return kSliceWords * DivideUp(universe_, kSliceWords * kWordBits); }
  const std::vector<std::uint32_t>& sizes() const { return sizes_; }
  const std::uint32_t* residentSizes() const { return residentSizes_.data(); }
  /// The sum of the sizes.
  std::int64_t Members() const;
  bool HasBits() const { return bits_.size() != 0; }

  BitRows AsBits();
  Lists AsLists();
  /// How many sets hold each element.
  const std::vector<std::uint32_t>& Frequencies();
  /// Which sets hold each element.
  Lists AsIndex();

 private:
  Collection(const Executor& executor, std::int64_t universe) : executor_(&executor), universe_(universe) {}

  void TakeLists(const ListInput& input, const Numbering& numbering);
  void TakeBits(const SetsView& view, const std::string& subject);
  ListBuffers RoomFor(const std::vector<std::uint32_t>& sizes) const;

  const Executor* executor_;
  std::int64_t universe_;
  std::vector<std::uint32_t> sizes_;
  Buffer<std::uint32_t> residentSizes_;
  Buffer<std::uint64_t> bits_;
  std::optional<ListBuffers> lists_;
  std::vector<std::uint32_t> frequencies_;
  Buffer<std::uint32_t> residentFrequencies_;
  std::optional<ListBuffers> index_;
};

}  // namespace cudafilters::sets
