#include "core/sets/collection.h"

#include <numeric>

#include "core/base/launch.h"
#include "core/image/resident_image.h"
#include "core/sets/slabs.h"

namespace cudafilters {

std::int64_t CountOf(const SetsView& sets) {
  if (const auto* rows = std::get_if<SetRows>(&sets)) {
    return rows->image.geometry.size[sets::LastAxis(rows->image)];
  }
  if (const auto* masks = std::get_if<SetMasks>(&sets)) {
    return static_cast<std::int64_t>(masks->masks.size());
  }
  const auto* lists = std::get_if<SetLists>(&sets);
  return lists != nullptr ? lists->count : std::get<SetBits>(sets).count;
}

namespace sets {
namespace {

// The size of one set's mask, if the sets are given as images.
std::optional<Index3> MaskSize(const SetsView& view) {
  if (const auto* rows = std::get_if<SetRows>(&view)) {
    Index3 size = rows->image.geometry.size;
    size[LastAxis(rows->image)] = 1;
    return size;
  }
  const auto* masks = std::get_if<SetMasks>(&view);
  return masks != nullptr ? std::optional(masks->masks.front().geometry.size) : std::nullopt;
}

void ValidateMask(const ImageView& mask, const std::string& subject) {
  Validate(mask.geometry, subject);
  if (mask.pixels.components != 1) {
    throw InputError(subject + " has pixels of several components; give a scalar image.");
  }
}

void ValidateSets(const SetsView& view, const std::string& subject) {
  if (const std::int64_t count = CountOf(view); count < 1 || count > kMostSets) {
    throw InputError(Concat(subject, " has ", count, " sets; give from 1 to ", kMostSets, "."));
  }
  if (const auto* bits = std::get_if<SetBits>(&view)) {
    if (bits->universe < 1 || bits->stride < DivideUp(bits->universe, kWordBits)) {
      throw InputError(Concat(subject, " has a universe of ", bits->universe, " in rows of ", bits->stride,
                              " words; give at least one element, and a word for every 64."));
    }
  } else if (const auto* rows = std::get_if<SetRows>(&view)) {
    ValidateMask(rows->image, Describe(subject, rows->image));
  } else if (const auto* masks = std::get_if<SetMasks>(&view)) {
    for (const ImageView& mask : masks->masks) {
      ValidateMask(mask, subject);
      if (mask.geometry.size != MaskSize(view)) {
        throw InputError(subject + " has masks of different sizes; resample them to one grid.");
      }
    }
  }
}

ImageView WordsAsImage(const SetBits& bits) {
  Geometry geometry;
  geometry.dimension = 2;
  geometry.size = {DivideUp(bits.universe, kWordBits), bits.count, 1};
  return {{bits.words, PixelType::UInt64, {1, bits.stride, 0}}, geometry, bits.location};
}

}  // namespace

std::vector<Collection> Collection::Load(const Executor& executor, const SetsView& first,
                                         const std::optional<SetsView>& second) {
  struct Input {
    const SetsView& view;
    std::string subject;
    std::optional<ListInput> lists{};
  };
  std::vector<Input> inputs;
  inputs.push_back({first, second ? "The first collection" : "The collection"});
  if (second) {
    inputs.push_back({*second, "The second collection"});
  }
  std::vector<const ListInput*> lists;
  std::int64_t largest = 0;
  for (Input& input : inputs) {
    ValidateSets(input.view, input.subject);
    if (const auto* given = std::get_if<SetLists>(&input.view)) {
      lists.push_back(&input.lists.emplace(executor, *given, input.subject));
      largest = std::max(largest, input.lists->largest());
    } else {
      const std::optional<Index3> mask = MaskSize(input.view);
      largest = std::max(largest, (mask ? Product(*mask) : std::get<SetBits>(input.view).universe) - 1);
    }
  }
  if (second && MaskSize(first) && MaskSize(*second) && MaskSize(first) != MaskSize(*second)) {
    throw InputError("The two collections have masks of different sizes; give both one grid.");
  }
  Numbering numbering;
  if (lists.size() == inputs.size()) {
    numbering = Numbering(executor.host(), lists);
    largest = std::max<std::int64_t>(numbering.count() - 1, 0);
  }
  if (largest >= kLargestUniverse) {
    throw InputError(Concat("The sets range over more than ", kLargestUniverse,
                            " elements; split the universe, and add up the counts."));
  }

  std::vector<Collection> collections;
  for (const Input& input : inputs) {
    executor.Progress(0, "Loading the sets");
    Collection collection(executor, largest + 1);
    if (input.lists) {
      collection.TakeLists(*input.lists, numbering);
    } else {
      collection.TakeBits(input.view, input.subject);
    }
    collections.push_back(std::move(collection));
  }
  return collections;
}

void Collection::TakeLists(const ListInput& input, const Numbering& numbering) {
  Buffer<std::uint32_t> elements(executor_->host(), input.length());
  sizes_ = WriteDistinct(executor_->host(), input, numbering, elements.data());
  residentSizes_ = Buffer<std::uint32_t>(*executor_, sizes_);
  lists_ = {{*executor_, input.offsets()}, {}};
  if (executor_->backend() == Backend::Host) {
    lists_->values = std::move(elements);
  } else {
    lists_->values = Buffer<std::uint32_t>(*executor_, elements.size());
    lists_->values.CopyFrom(elements.data());
  }
}

void Collection::TakeBits(const SetsView& view, const std::string& subject) {
  const Executor& executor = *executor_;
  const std::int64_t count = CountOf(view);
  bits_ = Buffer<std::uint64_t>(executor, count * words());
  const MutableBitRows rows{bits_.data(), words()};
  if (const auto* masks = std::get_if<SetMasks>(&view)) {
    for (std::int64_t set = 0; set < count; ++set) {
      executor.ThrowIfCancelled();
      const ResidentImage mask(executor, masks->masks[set], subject);
      ForEach(executor, words(), PackMasks{mask.pixels(), mask.geometry().size, 0, rows.From(set)});
    }
  } else {
    const auto* bits = std::get_if<SetBits>(&view);
    const ImageView image = bits != nullptr ? WordsAsImage(*bits) : std::get<SetRows>(view).image;
    const int axis = LastAxis(image);
    const std::int64_t step = SlabDepth(executor, axis, {image});
    for (std::int64_t set = 0; set < count; set += step) {
      executor.ThrowIfCancelled();
      const ResidentImage slab(executor, Slab(image, axis, set, step), subject);
      const Pixels& pixels = slab.pixels();
      const std::int64_t slabWords = slab.geometry().size[axis] * words();
      if (bits != nullptr) {
        const BitRows from{static_cast<const std::uint64_t*>(pixels.data), pixels.strides[axis]};
        ForEach(executor, slabWords, PadBits{from, bits->universe, rows.From(set)});
      } else {
        ForEach(executor, slabWords, PackMasks{pixels, *MaskSize(view), pixels.strides[axis], rows.From(set)});
      }
    }
  }
  residentSizes_ = Buffer<std::uint32_t>(executor, count);
  ForEachTeam(executor, count, CountMembers{AsBits(), residentSizes_.data()});
  sizes_ = residentSizes_.ToVector();
}

std::int64_t Collection::Members() const {
  return std::accumulate(sizes_.begin(), sizes_.end(), std::int64_t{0});
}

ListBuffers Collection::RoomFor(const std::vector<std::uint32_t>& sizes) const {
  std::vector<std::int64_t> starts(sizes.size());
  std::int64_t total = 0;
  for (std::size_t list = 0; list < sizes.size(); ++list) {
    starts[list] = std::exchange(total, total + sizes[list]);
  }
  return {{*executor_, starts}, Buffer<std::uint32_t>(*executor_, total)};
}

BitRows Collection::AsBits() {
  if (!HasBits()) {
    bits_ = Buffer<std::uint64_t>(*executor_, count() * words());
    bits_.Zero();
    ForEachTeam(*executor_, count(), PackLists{AsLists(), {bits_.data(), words()}});
  }
  return {bits_.data(), words()};
}

Lists Collection::AsLists() {
  if (!lists_) {
    lists_ = RoomFor(sizes_);
    residentSizes_.Zero();  // They count up again.
    ForEachTeam(
        *executor_, count(),
        UnpackBits{{bits_.data(), words()}, lists_->starts.data(), residentSizes_.data(), lists_->values.data()});
  }
  return {lists_->starts.data(), residentSizes_.data(), lists_->values.data()};
}

const std::vector<std::uint32_t>& Collection::Frequencies() {
  if (frequencies_.empty()) {
    residentFrequencies_ = Buffer<std::uint32_t>(*executor_, universe_);
    residentFrequencies_.Zero();
    ForEachTeam(*executor_, count(), InvertLists{AsLists(), residentFrequencies_.data()});
    frequencies_ = residentFrequencies_.ToVector();
  }
  return frequencies_;
}

Lists Collection::AsIndex() {
  if (!index_) {
    index_ = RoomFor(Frequencies());
    residentFrequencies_.Zero();  // They count up again.
    ForEachTeam(*executor_, count(),
                InvertLists{AsLists(), residentFrequencies_.data(), index_->starts.data(), index_->values.data()});
  }
  return {index_->starts.data(), residentFrequencies_.data(), index_->values.data()};
}

}  // namespace sets
}  // namespace cudafilters
