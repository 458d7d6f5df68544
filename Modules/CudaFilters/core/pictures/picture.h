#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace cudafilters {

/// Red, green and blue, each from 0 to 1.
using Colour = std::array<float, 3>;

/// Which part of a text lies at its x.
enum class Anchor { Left, Middle, Right };

/// One line of ASCII, with its baseline at y.
struct Lettering {
  std::int64_t x;
  std::int64_t y;
  std::string text;
  Colour colour;
  Anchor anchor;
};

/// An RGB raster, black at first, with its origin at the top left. Its texts are not among its pixels yet: a front end
/// sets them with its font library.
struct Picture {
  static constexpr int kFontSize = 15;  ///< Pixels to the em.

  Picture(std::int64_t columns, std::int64_t rows) : width(columns), height(rows), rgb(3 * columns * rows) {}

  /// Ignores a pixel that is outside.
  void Set(std::int64_t x, std::int64_t y, const Colour& colour, float opacity = 1);
  void Fill(std::int64_t x, std::int64_t y, std::int64_t columns, std::int64_t rows, const Colour& colour);
  void Write(std::int64_t x, std::int64_t y, std::string text, const Colour& colour, Anchor anchor = Anchor::Left) {
    texts.push_back({x, y, std::move(text), colour, anchor});
  }

  std::int64_t width;
  std::int64_t height;
  std::vector<std::uint8_t> rgb;
  std::vector<Lettering> texts;
};

}  // namespace cudafilters
