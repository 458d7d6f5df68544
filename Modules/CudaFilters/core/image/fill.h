#pragma once

#include "core/base/context.h"
#include "core/image/image_view.h"

namespace cudafilters {

constexpr double kHounsfieldAir = -1000;

/// What most likely lies beyond an image's field of view: air if its values are Hounsfield units, and otherwise 0. A CT
/// whose file does not say so is known by a peak of air or of padding, with none as far above zero, and by one of soft
/// tissue.
double DefaultFill(const ImageView& image, const Context& context = {});

inline bool IsCt(const ImageView& image, const Context& context = {}) {
  return DefaultFill(image, context) == kHounsfieldAir;
}

}  // namespace cudafilters
