#pragma once

namespace cudafilters {

/// A card's peak rates for each second, from its specification and never from a clock. The defaults are an H200's, to
/// which the cost models are fitted.
struct CardRates {
  /// How many times as long as that card this one takes.
  double MemorySlowness() const { return CardRates().bytes / bytes; }
  /// Likewise, against that card's time in float.
  double ArithmeticSlowness(bool inFloat) const {
    return CardRates().floatProducts / (inFloat ? floatProducts : doubleProducts);
  }

  double bytes = 4.8e12;
  double floatProducts = 33.5e12;
  double doubleProducts = 16.75e12;
};

/// The current device's. It does not start CUDA: until that has started, and without a GPU, it gives the defaults.
CardRates QueryCardRates();

/// The part of that which needs CUDA.
CardRates RatesOfCurrentDevice();

}  // namespace cudafilters
