#include "core/pictures/panels.h"

#include <cmath>

#include "core/base/error.h"
#include "core/pictures/chart.h"

namespace cudafilters {

void DrawCaption(Picture& picture, std::int64_t column, std::int64_t row, const std::string& text, bool doubtful) {
  const std::int64_t y = row * kPanelPitch + kCaptionBaseline;
  picture.Write(column * kPanelSide + kInset, y, text, kCaptionColour);
  if (column > 0) {
    picture.Fill(column * kPanelSide, row * kPanelPitch + kCaptionHeight, 1, kPanelSide, {0.25F, 0.25F, 0.25F});
  }
  if (doubtful) {
    picture.Write((column + 1) * kPanelSide - 2 * kInset, y, "Doubtful", {1, 0.35F, 0.35F}, Anchor::Right);
  }
}

void DrawScaleBar(Picture& picture, std::int64_t column, std::int64_t row, double side, const std::string& unit) {
  const double length = RoundStep(side / 10);
  const std::int64_t pixels = std::llround(length / side * kPanelSide);
  const std::int64_t x = column * kPanelSide + kInset;
  const std::int64_t y = (row + 1) * kPanelPitch - kInset;
  picture.Fill(x - 1, y - 4, pixels + 2, 5, {});
  picture.Fill(x, y - 3, pixels, 3, kCaptionColour);
  picture.Write(x, y - 9, Concat(length, unit), kCaptionColour);
}

}  // namespace cudafilters
