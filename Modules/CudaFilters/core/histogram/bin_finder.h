#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "core/image/pixel.h"
#include "core/memory/buffer.h"

// A value's position among n bins is the number of thresholds that it has reached: 0 below the range, 1 to n in a bin,
// and n + 1 above. A threshold is the least pixel value that is past an edge.
//
// A multiplication finds the nearest edge, and a comparison with its threshold says on which side the value lies. The
// estimate never falls as the value rises, so trying it on both sides of every threshold bounds its error for all
// values.

namespace cudafilters {

template <class Real>
struct BinFinder {
  static constexpr Real kOverhang = 0.4375;  ///< Estimates stop this far beyond the range, short of rounding outwards.

  const Real* thresholds = nullptr;
  int bins = 0;
  bool even = false;  ///< Whether the estimate is good enough. If not, only `Search` works.
  Real low = 0;
  Real binsPerUnit = 0;
  Real top = 0;  ///< `bins + kOverhang`
  // An estimate that is off its nearest edge by less than `doubtFrom`, or more than `doubtTo`, is on the right side.
  Real doubtFrom = 0;
  Real doubtTo = 0;

  /// The clamp also keeps compilers from fusing the product into a later sum, so all of them round alike.
  CUDAFILTERS_HD Real Estimate(Real value) const {
    const Real scaled = (value - low) * binsPerUnit;
#if defined(__CUDA_ARCH__)
    return fmin(fmax(scaled, -kOverhang), top);
#else
    const Real raised = scaled > -kOverhang ? scaled : -kOverhang;
    return raised < top ? raised : top;
#endif
  }

  struct Nearest {
    int edge;
    Real offset;
  };

  /// Adding a large number rounds to a whole one and leaves it in the low bits, which is cheaper than a conversion.
  CUDAFILTERS_HD Nearest NearestEdge(Real value) const {
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    constexpr Real kShift = sizeof(Real) == 4 ? 0x1p23 + 0x1p22 : 0x1p52 + 0x1p51;
    constexpr Bits kShiftBits = sizeof(Real) == 4 ? 0x4b400000 : 0x4338000000000000;
    const Real estimate = Estimate(value);
    const Real shifted = estimate + kShift;
    Bits bits = 0;
    std::memcpy(&bits, &shifted, sizeof(bits));
    return {static_cast<int>(bits - kShiftBits), estimate - (shifted - kShift)};
  }

  /// A GPU reads the threshold only when in doubt. A CPU would mispredict that branch, and always reads it.
  CUDAFILTERS_HD int Locate(Real value) const {
    const Nearest nearest = NearestEdge(value);
#if defined(__CUDA_ARCH__)
    Real margin = nearest.offset - doubtFrom;
    if (margin >= 0 && nearest.offset <= doubtTo) {
      margin = value - thresholds[nearest.edge];
    }
    return nearest.edge + (margin >= 0 ? 1 : 0);
#else
    return nearest.edge + (value >= thresholds[nearest.edge] ? 1 : 0);
#endif
  }

  CUDAFILTERS_HD int Search(Real value) const {
    int first = 0;
    for (int length = bins + 1; length > 1; length -= length / 2) {
      first += value >= thresholds[first + length / 2] ? length / 2 : 0;
    }
    return first + (value >= thresholds[first] ? 1 : 0);
  }
};

/// The finder for one image: `narrow` where float holds its pixels and resolves its bins, and otherwise `wide`.
struct BinAxis {
  BinFinder<float> narrow;
  BinFinder<double> wide;

  CUDAFILTERS_HD int Positions() const { return (narrow.even ? narrow.bins : wide.bins) + 2; }
  CUDAFILTERS_HD int Locate(double value) const {
    if (narrow.even) {
      return narrow.Locate(static_cast<float>(value));
    }
    return wide.even ? wide.Locate(value) : wide.Search(value);
  }
};

/// Owns the thresholds of a `BinAxis` for pixels of one type, in the executor's memory.
class BinTable {
 public:
  BinTable(const Executor& executor, const std::vector<double>& edges, PixelType type);

  const BinAxis& axis() const { return axis_; }

 private:
  BinAxis axis_;
  Buffer<float> narrow_;
  Buffer<double> wide_;
};

}  // namespace cudafilters
