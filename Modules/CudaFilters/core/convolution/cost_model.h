#pragma once

#include "core/base/card_rates.h"
#include "core/convolution/convolution.h"

namespace cudafilters::convolution {

struct Workload {
  Backend backend;
  Index3 size;  ///< Of the output.
  Index3 kernelSize;
  bool inFloat;
  CardRates card{};  ///< For CUDA.
};

/// Nanoseconds by a fixed formula, so that the choice of method, and with it every bit of the result, is repeatable.
double EstimateCost(ConvolutionMethod method, const Workload& work);

}  // namespace cudafilters::convolution
