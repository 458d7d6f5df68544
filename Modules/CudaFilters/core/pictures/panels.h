#pragma once

#include "core/pictures/picture.h"

namespace cudafilters {

/// An overlay is a grid of square panels, each with a caption.
constexpr std::int64_t kPanelSide = 360;
constexpr std::int64_t kCaptionHeight = 26;
constexpr std::int64_t kInset = 6;  ///< Of a caption's text, from its corner.
constexpr Colour kCaptionColour{0.85F, 0.85F, 0.85F};

}  // namespace cudafilters
