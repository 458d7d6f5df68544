#include "core/sets/list_input.h"

#include <algorithm>

#include "core/base/host/parallel_for.h"

namespace cudafilters::sets {

ListInput::ListInput(const Executor& executor, const SetLists& lists, const std::string& subject)
    : offsets_(lists.count + 1), type_(lists.type) {
  const auto copy = [&](void* to, const void* from, std::size_t bytes) {
    if (lists.location == Location::Device) {
      executor.Dispatch([&](const auto& on) { CopyOut(on, to, from, bytes); });
    } else {
      CopyOut(executor.host(), to, from, bytes);
    }
  };
  if (lists.location == Location::Device && executor.backend() == Backend::Host) {
    throw InputError(subject + " is in GPU memory, which the host back end cannot reach; choose the cuda back end.");
  }
  if (lists.offsets == nullptr) {
    throw InputError(subject + " has no offsets; give one more than there are sets.");
  }
  copy(offsets_.data(), lists.offsets, offsets_.size() * sizeof(std::int64_t));
  const std::int64_t first = offsets_.front();
  if (first < 0 || !std::is_sorted(offsets_.begin(), offsets_.end())) {
    throw InputError(subject + " has offsets that are negative or fall; give where each set starts, in order.");
  }
  for (std::int64_t& offset : offsets_) {
    offset -= first;
  }
  if (length() == 0) {
    return;
  }
  if (lists.elements == nullptr) {
    throw InputError(subject + " has offsets but no elements; give both.");
  }
  elements_ = static_cast<const std::byte*>(lists.elements) + first * SizeOf(type_);
  if (lists.location == Location::Device) {
    downloaded_ = Buffer<std::byte>(executor.host(), length() * SizeOf(type_));
    copy(downloaded_.data(), elements_, downloaded_.size());
    elements_ = downloaded_.data();
  }

  constexpr std::int64_t kFaulty = -2;
  std::vector<std::int64_t> largest(count());
  ParallelFor(executor.host(), count(), [&](std::int64_t set) {
    std::int64_t low = 0;
    std::int64_t high = -1;
    for (std::int64_t at = offsets_[set]; at < offsets_[set + 1]; ++at) {
      const std::int64_t element = (*this)[at];
      low = std::min(low, element);
      high = std::max(high, element);
    }
    largest[set] = low < 0 ? kFaulty : high;
  });
  if (const auto faulty = std::find(largest.begin(), largest.end(), kFaulty); faulty != largest.end()) {
    throw InputError(Concat(subject, " has an element in set ", faulty - largest.begin(),
                            " that is negative, fractional or too large; give whole numbers from 0 to 2^63 - 1."));
  }
  largest_ = *std::max_element(largest.begin(), largest.end());
}

Numbering::Numbering(const Host& host, const std::vector<const ListInput*>& inputs) {
  std::int64_t largest = -1;
  std::int64_t length = 0;
  for (const ListInput* input : inputs) {
    largest = std::max(largest, input->largest());
    length += input->length();
  }
  if (largest < 8 * length) {
    std::vector<std::atomic<bool>> occurs(largest + 1);
    for (const ListInput* input : inputs) {
      ParallelFor(host, input->count(), [&](std::int64_t set) {
        for (std::int64_t at = input->offsets()[set]; at < input->offsets()[set + 1]; ++at) {
          // Read first, so that threads do not fight over cache lines.
          if (std::atomic<bool>& mark = occurs[(*input)[at]]; !mark.load(std::memory_order_relaxed)) {
            mark.store(true, std::memory_order_relaxed);
          }
        }
      });
    }
    table_.resize(occurs.size());
    for (std::size_t element = 0; element < occurs.size(); ++element) {
      table_[element] = static_cast<std::uint32_t>(count_);
      count_ += occurs[element] ? 1 : 0;
    }
    return;
  }
  sorted_.reserve(length);
  for (const ListInput* input : inputs) {
    for (std::int64_t at = 0; at < input->length(); ++at) {
      sorted_.push_back((*input)[at]);
    }
  }
  std::sort(sorted_.begin(), sorted_.end());
  sorted_.erase(std::unique(sorted_.begin(), sorted_.end()), sorted_.end());
  count_ = static_cast<std::int64_t>(sorted_.size());
}

std::uint32_t Numbering::operator()(std::int64_t element) const {
  if (!table_.empty()) {
    return table_[element];
  }
  return static_cast<std::uint32_t>(
      sorted_.empty() ? element : std::lower_bound(sorted_.begin(), sorted_.end(), element) - sorted_.begin());
}

std::vector<std::uint32_t> WriteDistinct(const Host& host, const ListInput& input, const Numbering& numbering,
                                         std::uint32_t* elements) {
  std::vector<std::uint32_t> sizes(input.count());
  if (input.length() == 0) {
    return sizes;
  }
  // Each task has a bit for every number, which it clears again after each set.
  const std::int64_t tasks = std::min<std::int64_t>(input.count(), 64);
  ParallelFor(host, tasks, [&](std::int64_t task) {
    std::vector<bool> seen(std::size_t{numbering(input.largest())} + 1);
    for (std::int64_t set = input.count() * task / tasks; set < input.count() * (task + 1) / tasks; ++set) {
      std::uint32_t* const distinct = elements + input.offsets()[set];
      std::uint32_t size = 0;
      for (std::int64_t at = input.offsets()[set]; at < input.offsets()[set + 1]; ++at) {
        if (const std::uint32_t number = numbering(input[at]); !seen[number]) {
          seen[number] = true;
          distinct[size++] = number;
        }
      }
      std::for_each_n(distinct, size, [&](std::uint32_t number) { seen[number] = false; });
      sizes[set] = size;
    }
  });
  return sizes;
}

}  // namespace cudafilters::sets
