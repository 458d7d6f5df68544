#include "core/pictures/picture.h"

#include <algorithm>
#include <cmath>

namespace cudafilters {

void Picture::Set(std::int64_t x, std::int64_t y, const Colour& colour, float opacity) {
  if (x < 0 || x >= width || y < 0 || y >= height) {
    return;
  }
  for (int channel = 0; channel < 3; ++channel) {
    std::uint8_t& byte = rgb[3 * (y * width + x) + channel];
    const float over = 255 * std::clamp(colour[channel], 0.F, 1.F);
    byte = static_cast<std::uint8_t>(std::lround(opacity * over + (1 - opacity) * static_cast<float>(byte)));
  }
}

void Picture::Fill(std::int64_t x, std::int64_t y, std::int64_t columns, std::int64_t rows, const Colour& colour) {
  for (std::int64_t pixel = 0; pixel < columns * rows; ++pixel) {
    Set(x + pixel % columns, y + pixel / columns, colour);
  }
}

}  // namespace cudafilters
