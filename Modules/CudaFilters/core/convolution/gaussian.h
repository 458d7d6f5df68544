#pragma once

#include "core/convolution/convolution.h"

namespace cudafilters {

/// Smooths by a Gaussian whose standard deviation is `sigma` physical units: sampled, cut at 4 sigma and normalised,
/// with edges replicated. Any sigma from 0 up and any image size will do. Integer outputs are rounded.
Backend SmoothGaussian(const ImageView& input, const MutableImageView& output, double sigma,
                       const Context& context = {});

struct RecursiveGaussianSettings {
  Vec3 sigma{{1, 1, 1}};  ///< In physical units, for each axis.
  bool truncate = false;  ///< Integer outputs are cut toward zero, as in ITK, and not rounded. Both clamp.
};

/// Deriche's fourth-order approximation, as in ITK, whose time does not depend on sigma. Edges are replicated, and
/// passes are stored as float. The output must cover the whole input.
Backend RecursiveGaussian(const ImageView& input, const MutableImageView& output,
                          const RecursiveGaussianSettings& settings, const Context& context = {});

/// The Bessel kernel of ITK's discrete Gaussian, for a variance of hundreds of voxels squared or more, where ITK's own
/// arithmetic overflows. It grows until it lacks less than `maximumError` or reaches `maximumRadius`.
std::vector<double> WideDiscreteGaussianKernel(double variance, double maximumError, std::int64_t maximumRadius);

}  // namespace cudafilters
