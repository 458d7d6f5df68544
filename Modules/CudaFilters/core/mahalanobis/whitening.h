#pragma once

#include <functional>

#include "core/image/backend_choice.h"
#include "core/mahalanobis/kernels.h"
#include "core/memory/buffer.h"

namespace cudafilters::mahalanobis {

/// Calls `visit` with the size, as a compile-time constant, of the kernel that holds `dimension` values.
template <class Visit>
void WithFew(int dimension, const Visit& visit) {
  if (dimension <= kFewDimensions / 2) {
    visit(std::integral_constant<int, kFewDimensions / 2>());
  } else {
    visit(std::integral_constant<int, kFewDimensions>());
  }
}

/// Throws `InputError` unless the view has samples, and a usable number of dimensions.
void RequireSamples(const ImageView& samples, const std::string& role);

enum class Algebra { Products, Whitening };

/// `cost`, with the toolkit's libraries that such work on these samples needs.
JobCost Needing(Algebra algebra, const ImageView& samples, JobCost cost);

/// The part of a call's progress that a pass over the samples makes up.
struct Stage {
  const char* name;
  double from;
  double to;
};

/// Calls `visit(first, size)` on boxes that cover the view in order. Each is short enough to report progress, and fits
/// on the back end with `extraBytes` for each voxel.
void ForEachSlab(const Executor& executor, const ImageView& samples, std::size_t extraBytes, const Stage& stage,
                 const std::function<void(const Index3& first, const Index3& size)>& visit);

/// How many of `count` samples to put in a block at a time. It is a multiple of `kRun`.
std::int64_t BlockLength(const Executor& executor, std::int64_t count, int stride);

/// The mean of the finite samples, or zeros if there are none.
std::vector<double> MeanOf(const Executor& executor, const ImageView& samples, const std::string& role);

/// A checked covariance's Cholesky factor, and the centre about which to apply it.
class Whitening {
 public:
  /// Throws `InputError` if the covariance does not suit `samples`, or is singular.
  Whitening(const Executor& executor, const Distribution& distribution, const std::vector<double>& centre,
            const ImageView& samples, const std::string& role);

  void StoreDistances(const SampleList& samples, const VoxelList<void>& distances) const;
  /// A block of all the whitened samples.
  Buffer<double> Apply(const ImageView& samples, const std::string& role) const;
  /// The `count` samples of such a block from `first` on.
  Block Part(const Buffer<double>& block, std::int64_t first, std::int64_t count) const {
    return {block.data() + first * stride_, count, dimension_, stride_};
  }

 private:
  template <int kSize>
  FewWhitening<kSize> Few() const;
  /// For many dimensions on CUDA. Returns false on the host.
  bool TryMultiply(const SampleList& samples, double* block, const VoxelList<void>& distances) const;
  void Solve(const SampleList& samples, std::int64_t first, std::int64_t count, double* block) const;

  const Executor& executor_;
  int dimension_;
  int stride_;
  Buffer<double> centre_;  // These two are in host memory if the dimensions are few.
  Buffer<double> factor_;  // On the device, it is inverted.
};

}  // namespace cudafilters::mahalanobis
