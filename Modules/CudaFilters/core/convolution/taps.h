#pragma once

#include <optional>

#include "core/convolution/stencil.h"

namespace cudafilters::convolution {

constexpr std::int64_t kMostKernelWeights = std::int64_t{1} << 27;

/// Checks all that can be without reading the weights.
void CheckKernel(const ImageView& kernel);

/// Reads, flips and perhaps normalises a checked kernel, which may be on the device.
Taps ReadTaps(const Executor& executor, const ImageView& kernel, bool normalize);

/// Rows whose product differs from `taps` by at most `tolerance` of the weights' total magnitude, if there are any.
std::optional<AxisTaps> Factorize(const Taps& taps, double tolerance);

}  // namespace cudafilters::convolution
