#pragma once

#include <functional>

#include "core/convolution/stencil.h"

namespace cudafilters::convolution {

inline bool IsInteger(PixelType type) {
  return type != PixelType::Float32 && type != PixelType::Float64;
}

/// Throws `InputError` unless `output` is a part of the grid of `input` that can be computed from it.
void CheckImages(const ImageView& input, const MutableImageView& output);

/// The bytes that filtering a tile of this size takes on the back end, besides its input and output.
using ScratchBytes = std::function<std::size_t(const Index3& size)>;

/// Everything about a filter that does not depend on its method.
struct TiledJob {
  ImageView input;
  MutableImageView output;
  Index3 kernelSize{1, 1, 1};
  Boundaries boundaries{};
  double outside = 0;
  bool truncate = false;
  std::array<bool, 3> wholeAxes{};       ///< Those that no tile may cut.
  std::array<double, 2> progress{0, 1};  ///< The part of the call that this job is.
  /// In a tile. It bounds the host's scratch memory, and the time between two reports of progress.
  std::int64_t mostHostVoxels = std::int64_t{1} << 25;
  bool overlaps = true;  ///< Whether thin slabs may be filtered while others cross the bus.
};

/// What `ForEachTile` takes for the input and output of a tile of `size`, at most.
std::size_t StagingBytes(const Executor& executor, const TiledJob& job, const Index3& size, PixelType real);

/// Cuts the output into tiles that fit the back end's memory. For each tile and component it brings the input there as
/// `Real`, calls `filter`, and delivers what that wrote in the output's type.
template <class Real>
void ForEachTile(const Executor& executor, const TiledJob& job, const ScratchBytes& scratch,
                 const std::function<void(const Source<Real>&, const Block<Real>&)>& filter);

}  // namespace cudafilters::convolution
