#pragma once

#include "core/pictures/picture.h"

namespace cudafilters {

/// An overlay is a grid of square panels, each under a caption.
constexpr std::int64_t kPanelSide = 360;
constexpr std::int64_t kCaptionHeight = 26;
constexpr std::int64_t kPanelPitch = kCaptionHeight + kPanelSide;  ///< From one row to the next.
constexpr std::int64_t kInset = 8;                                 ///< Of a text, from the edge of its panel.
constexpr std::int64_t kCaptionBaseline = 19;
constexpr Colour kCaptionColour{0.9F, 0.9F, 0.9F};
constexpr Colour kMovingColour{1, 0.55F, 0.1F};

/// Also rules the panel off from the one on its left.
void DrawCaption(Picture& picture, std::int64_t column, std::int64_t row, const std::string& text, bool doubtful);

/// A bar of a round length in the lower left corner of a panel that is `side` units wide.
void DrawScaleBar(Picture& picture, std::int64_t column, std::int64_t row, double side, const std::string& unit);

}  // namespace cudafilters
