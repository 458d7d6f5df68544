#include "core/sets/cost_model.h"

#include <numeric>

#include "core/base/card_rates.h"

namespace cudafilters::sets {
namespace {

// Picoseconds, fitted to the benchmark group "sets-crossover" on an H200 and its 16 host cores. Writing the matrix
// costs both methods the same, and is left out.
struct Rates {
  double wordPair;   // Dense: to AND and count a word of two sets.
  double word;       // Dense: to clear and read a word of one set.
  double increment;  // Sparse: for each element that two sets share.
  double member;     // Sparse: to enter an element of a set in the index.
  double element;    // Sparse: for each element of the universe.
};

constexpr Rates kTensorRates{0.02, 5, 9, 50, 3000};
constexpr Rates kPopcRates{0.32, 5, 9, 50, 3000};
constexpr Rates kHostRates{16, 200, 50, 6000, 3000};

// Only the ratios matter, and all but the pairs of words are bound by memory.
Rates OnThisCard(Rates rates) {
  const CardRates card = QueryCardRates();
  rates.wordPair *= card.ArithmeticSlowness(true) / card.MemorySlowness();
  return rates;
}

// Counts a collection's memory, and returns its size in bits.
struct CountMemory {
  double operator()(const SetLists& lists) const {
    const bool readable =
        lists.location == Location::Host && lists.offsets != nullptr && lists.count > 0 && lists.count <= kMostSets;
    const double members =
        readable ? static_cast<double>(lists.offsets[lists.count]) - static_cast<double>(lists.offsets[0]) : 0;
    cost.With(lists.location, members * static_cast<double>(SizeOf(lists.type)));
    return 8 * members;  // A member costs about as much as a byte of bits.
  }
  double operator()(const SetBits& bits) const {
    const double size = static_cast<double>(bits.count) * static_cast<double>(bits.universe);
    cost.With(bits.location, size / 8);
    return size;
  }
  double operator()(const SetRows& rows) const { return (*this)(SetMasks{{rows.image}}); }
  double operator()(const SetMasks& masks) const {
    double size = 0;
    for (const ImageView& mask : masks.masks) {
      cost.With(mask);
      size += ValuesIn(mask);
    }
    return size;
  }

  JobCost& cost;
};

}  // namespace

JobCost CostOf(const SetsView& first, const std::optional<SetsView>& second) {
  JobCost cost{0, 5e-4};
  const double bits = std::visit(CountMemory{cost}, first);
  const double otherBits = second ? std::visit(CountMemory{cost}, *second) : 0;
  const auto columns = static_cast<double>(CountOf(second ? *second : first));
  cost.work = 1e-9 * (bits + otherBits) + columns * (2e-12 * bits + 2e-9 * static_cast<double>(CountOf(first)));
  return cost;
}

IntersectionMethod ChooseMethod(const Executor& executor, bool tensorCores, Collection& first, Collection& second) {
  const Rates rates =
      executor.backend() == Backend::Host ? kHostRates : OnThisCard(tensorCores ? kTensorRates : kPopcRates);
  const bool self = &first == &second;
  const auto rows = static_cast<double>(first.count());
  const auto columns = static_cast<double>(second.count());
  const auto words = static_cast<double>(first.words());
  const double unpacked = (first.HasBits() ? 0 : rows) + (self || second.HasBits() ? 0 : columns);
  constexpr double kMostBytes = 0x1p37;
  if (const double bytes = 8 * words * unpacked;
      bytes > kMostBytes || !Fits(executor, static_cast<std::size_t>(bytes))) {
    return IntersectionMethod::Sparse;
  }
  const double dense = words * (rates.wordPair * rows * columns / (self ? 2 : 1) + rates.word * unpacked);

  // Evenly spread elements are the index's usual best case, which rules it out for most dense sets without a look.
  const auto universe = static_cast<double>(first.universe());
  const auto firstMembers = static_cast<double>(first.Members());
  const auto secondMembers = static_cast<double>(second.Members());
  const double indexing = rates.member * (firstMembers + secondMembers) + rates.element * universe;
  const double indexBytes = 4 * (firstMembers + 2 * secondMembers) + 16 * universe;
  if (dense <= indexing + rates.increment * firstMembers * secondMembers / universe ||
      !Fits(executor, static_cast<std::size_t>(indexBytes))) {
    return IntersectionMethod::Dense;
  }
  const std::vector<std::uint32_t>& frequencies = first.Frequencies();
  const double increments = std::inner_product(frequencies.begin(), frequencies.end(), second.Frequencies().begin(),
                                               0.0, std::plus<>(), std::multiplies<double>());
  return dense <= indexing + rates.increment * increments ? IntersectionMethod::Dense : IntersectionMethod::Sparse;
}

}  // namespace cudafilters::sets
