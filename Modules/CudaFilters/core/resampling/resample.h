#pragma once

#include "core/base/context.h"
#include "core/image/image_view.h"

namespace cudafilters {

enum class Interpolation { Nearest, Linear };
inline std::vector<std::string> NamesOf(Interpolation /*tag*/) {
  return {"nearest", "linear"};
}

struct ResampleSettings {
  Affine transform;  ///< Maps the output's physical points to the input's.
  Interpolation interpolation = Interpolation::Linear;
  double fill = 0;  ///< For points outside the input.
};

/// Fills `output` from `input`, which must not share memory, and returns the back end that did it. Float input is
/// interpolated in float and all else in double. Integer output is rounded and clamped.
Backend Resample(const ImageView& input, const MutableImageView& output, const ResampleSettings& settings,
                 const Context& context = {});

}  // namespace cudafilters
