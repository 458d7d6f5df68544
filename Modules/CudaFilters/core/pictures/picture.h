#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace cudafilters {

/// Red, green and blue, each from 0 to 1.
using Colour = std::array<float, 3>;

/// An RGB raster, black at first, with its origin at the top left.
struct Picture {
  static constexpr int kLetterWidth = 12;
  static constexpr int kLetterHeight = 14;

  Picture(std::int64_t columns, std::int64_t rows) : width(columns), height(rows), rgb(3 * columns * rows) {}

  /// Ignores a pixel that is outside.
  void Set(std::int64_t x, std::int64_t y, const Colour& colour);
  void Fill(std::int64_t x, std::int64_t y, std::int64_t columns, std::int64_t rows, const Colour& colour);
  /// Writes capital letters, spaces and numbers, and returns the x at which they end.
  std::int64_t Write(std::int64_t x, std::int64_t y, const std::string& text, const Colour& colour);

  std::int64_t width;
  std::int64_t height;
  std::vector<std::uint8_t> rgb;
};

/// The pixels across that `Picture::Write` takes for a text.
inline std::int64_t WidthOf(const std::string& text) {
  return Picture::kLetterWidth * static_cast<std::int64_t>(text.size());
}

}  // namespace cudafilters
