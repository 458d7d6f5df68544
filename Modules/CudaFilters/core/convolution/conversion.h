#pragma once

#include "core/convolution/stencil.h"

namespace cudafilters::convolution {

/// Copies pixels of any type, from their voxel `shift` on and past their edges, into a block.
template <class Real>
struct LoadVoxel {
  Pixels from;
  Index3 size;
  Block<Real> to;
  Index3 shift{};
  Boundaries boundaries{};
  Real outside = 0;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Index3 at{Fold(index[0] + shift[0], size[0], boundaries[0]),
                    Fold(index[1] + shift[1], size[1], boundaries[1]),
                    Fold(index[2] + shift[2], size[2], boundaries[2])};
    to.Row(index[1], index[2])[index[0]] = (at[0] | at[1] | at[2]) < 0 ? outside : static_cast<Real>(from.Load(at));
  }
};

template <class Real>
struct StoreVoxel {
  Block<Real> from;
  MutablePixels to;
  bool truncate;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const double value = from.Row(index[1], index[2])[index[0]];
    to.Store(index, truncate ? Truncate(value) : value);
  }
};

}  // namespace cudafilters::convolution
