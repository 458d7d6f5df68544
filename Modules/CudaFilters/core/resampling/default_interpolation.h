#pragma once

#include "core/resampling/resample.h"

namespace cudafilters {

struct InterpolationChoice {
  Interpolation interpolation;
  bool guessed;  ///< Only its values say that the image is a label map.

  /// Tells the user. `option` is how they would choose otherwise.
  std::string Sentence(const std::string& subject, const std::string& option) const;
};

/// `Label` for an image that its header calls a `segmentation` or whose values are labels, and otherwise `Linear`.
///
/// Labels are whole numbers from -1 up, of any pixel type, that are constant over regions. With up to eight values it
/// is enough that they form no slopes. With more, they have to meet in jumps, which neither the noise of a scan nor the
/// steps of a smooth image do. Labels get `Nearest` amid NaN, into which they would grow; as colours, whose channels
/// would vote apart; and if most are points or lines, which the background would outvote.
InterpolationChoice DefaultInterpolation(const std::vector<ImageView>& volumes, bool segmentation,
                                         const Context& context = {});

}  // namespace cudafilters
