#include "core/pictures/picture.h"

#include <algorithm>
#include <cmath>
#include <string_view>

namespace cudafilters {
namespace {

constexpr int kGlyphWidth = 5;
constexpr int kGlyphHeight = 7;
constexpr int kZoom = 2;
static_assert(Picture::kLetterWidth == kZoom * (kGlyphWidth + 1) && Picture::kLetterHeight == kZoom * kGlyphHeight);

constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.+- ";
// Each glyph is 35 bits, row by row, with the top left dot highest.
constexpr std::array<std::uint64_t, kAlphabet.size()> kGlyphs{
    0x3a31fc631, 0x7a31f463e, 0x3a308422e, 0x7a318c63e, 0x7e10f421f, 0x7e10f4210, 0x3a30bc62f, 0x4631fc631,
    0x38842108e, 0x1c4210a4c, 0x4654c5251, 0x42108421f, 0x4775ac631, 0x47359c631, 0x3a318c62e, 0x7a31f4210,
    0x3a318d64d, 0x7a31f5251, 0x3e107043e, 0x7c8421084, 0x46318c62e, 0x46318c544, 0x4631ad771, 0x462a22a31,
    0x462a21084, 0x7c222221f, 0x3a33ae62e, 0x11842108e, 0x3a211111f, 0x78217043e, 0x08ca97c42, 0x7e1e0862e,
    0x1910f462e, 0x7c2222108, 0x3a317462e, 0x3a317844c, 0x00000018c, 0x0084f9080, 0x0000f8000, 0x000000000};

}  // namespace

void Picture::Set(std::int64_t x, std::int64_t y, const Colour& colour) {
  if (x < 0 || x >= width || y < 0 || y >= height) {
    return;
  }
  for (int channel = 0; channel < 3; ++channel) {
    rgb[3 * (y * width + x) + channel] =
        static_cast<std::uint8_t>(std::lround(255 * std::clamp(colour[channel], 0.F, 1.F)));
  }
}

void Picture::Fill(std::int64_t x, std::int64_t y, std::int64_t columns, std::int64_t rows, const Colour& colour) {
  for (std::int64_t pixel = 0; pixel < columns * rows; ++pixel) {
    Set(x + pixel % columns, y + pixel / columns, colour);
  }
}

std::int64_t Picture::Write(std::int64_t x, std::int64_t y, const std::string& text, const Colour& colour) {
  for (const char letter : text) {
    const std::uint64_t glyph = kGlyphs.at(kAlphabet.find(letter));
    for (int row = 0; row < kZoom * kGlyphHeight; ++row) {
      for (int column = 0; column < kZoom * kGlyphWidth; ++column) {
        const int dot = row / kZoom * kGlyphWidth + column / kZoom;
        if ((glyph >> (kGlyphWidth * kGlyphHeight - 1 - dot) & 1U) != 0) {
          Set(x + column, y + row, colour);
        }
      }
    }
    x += kLetterWidth;
  }
  return x;
}

}  // namespace cudafilters
