#pragma once

#include <set>

#include "core/formats/files.h"
#include "core/formats/text.h"
#include "core/image/pixel.h"

namespace cudafilters::formats {

enum TiffTag {
  kTiffSubfileType = 254,
  kTiffWidth = 256,
  kTiffHeight = 257,
  kTiffBits = 258,
  kTiffCompression = 259,
  kTiffPhotometric = 262,
  kTiffDescription = 270,
  kTiffStripOffsets = 273,
  kTiffOrientation = 274,
  kTiffSamples = 277,
  kTiffStripRows = 278,
  kTiffStripBytes = 279,
  kTiffResolutionX = 282,
  kTiffResolutionY = 283,
  kTiffPlanar = 284,
  kTiffResolutionUnit = 296,
  kTiffPredictor = 317,
  kTiffTileWidth = 322,
  kTiffTileHeight = 323,
  kTiffTileOffsets = 324,
  kTiffTileBytes = 325,
  kTiffSampleFormat = 339,
  kTiffJpegTables = 347,
  kTiffLsm = 34412,
};

/// One directory, in classic TIFF or in BigTIFF.
class TiffPage {
 public:
  TiffPage(const std::string& path, std::uint64_t offset, bool bigEndian, bool wide)
      : path_(path), bigEndian_(bigEndian), word_(wide ? 8 : 4) {
    const std::size_t countBytes = wide ? 8 : 2;
    const std::size_t entryBytes = 4 + 2 * word_;
    const std::uint64_t count = Whole(FileBytes(path, offset, countBytes), 0, countBytes);
    RequireRoom(static_cast<double>(count), UINT16_MAX);
    const std::string table = FileBytes(path, offset + countBytes, count * entryBytes + word_);
    next = Whole(table, count * entryBytes, word_);
    for (std::size_t at = 0; at < count * entryBytes; at += entryBytes) {
      entries_[ValueAt<std::uint16_t>(table, at, bigEndian)] = table.substr(at, entryBytes);
    }
  }

  bool Has(TiffTag tag) const { return entries_.count(tag) != 0; }

  std::string Bytes(TiffTag tag) const {
    if (!Has(tag)) {
      return {};
    }
    const std::string& entry = entries_.at(tag);
    const std::uint64_t count = Whole(entry, 4, word_);
    RequireRoom(static_cast<double>(count), UINT32_MAX);
    const std::uint64_t length = count * Width(tag);
    std::string bytes =
        length <= word_ ? entry.substr(4 + word_, length) : FileBytes(path_, Whole(entry, 4 + word_, word_), length);
    if (bytes.size() != length) {
      throw Damage();
    }
    return bytes;
  }

  std::vector<double> Numbers(TiffTag tag) const {
    const std::string bytes = Bytes(tag);
    std::vector<double> numbers;
    for (std::size_t at = 0; at < bytes.size(); at += Width(tag)) {
      numbers.push_back(Type(tag) == kRational
                            ? static_cast<double>(Whole(bytes, at, 4)) / std::max<double>(Whole(bytes, at + 4, 4), 1)
                            : static_cast<double>(Whole(bytes, at, Width(tag))));
    }
    return numbers;
  }

  double Number(TiffTag tag, double otherwise) const {
    const std::vector<double> numbers = Numbers(tag);
    return numbers.empty() ? otherwise : numbers.front();
  }

  /// The fewest bytes that its coding can pack it into.
  double LeastBytes() const {
    const std::map<double, double> expansions{
        {1, 1}, {5, 4096}, {7, kMostDeflation}, {8, kMostDeflation}, {32773, 64}, {32946, kMostDeflation}};
    const auto expansion = expansions.find(Number(kTiffCompression, 1));
    return expansion == expansions.end()
               ? 0
               : Number(kTiffWidth, 0) * Number(kTiffHeight, 0) * Number(kTiffBits, 1) / 8 / expansion->second;
  }

  void RequireWhole(double fileBytes) const {
    for (const auto& [tag, entry] : entries_) {
      const double length = static_cast<double>(Whole(entry, 4, word_)) * static_cast<double>(Width(tag));
      RequireRoom(
          length > static_cast<double>(word_) ? static_cast<double>(Whole(entry, 4 + word_, word_)) + length : 0,
          fileBytes);
    }
    const std::vector<double> offsets = Numbers(Has(kTiffTileOffsets) ? kTiffTileOffsets : kTiffStripOffsets);
    const std::vector<double> lengths = Numbers(Has(kTiffTileOffsets) ? kTiffTileBytes : kTiffStripBytes);
    for (std::size_t part = 0; part < std::min(offsets.size(), lengths.size()); ++part) {
      RequireRoom(offsets[part] + lengths[part], fileBytes);
    }
  }

  /// Whether it is more than a preview or a mask, which ITK passes over.
  bool IsImage() const {
    constexpr unsigned kReducedOrMask = 5;
    return (ToPixel<std::uint32_t>(Number(kTiffSubfileType, 0)) & kReducedOrMask) == 0;
  }

  bool bigEndian() const { return bigEndian_; }
  int Type(int tag) const { return ValueAt<std::uint16_t>(entries_.at(tag), 2, bigEndian_); }

  std::size_t Width(int tag) const {
    constexpr std::array<std::size_t, 19> kWidths{1, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 1, 1, 8, 8, 8};
    return kWidths[Type(tag) < 19 ? Type(tag) : 0];
  }

  std::uint64_t next;

 private:
  static constexpr int kRational = 5;

  std::uint64_t Whole(std::string_view bytes, std::size_t at, std::size_t width) const {
    return width == 1   ? ValueAt<std::uint8_t>(bytes, at)
           : width == 2 ? ValueAt<std::uint16_t>(bytes, at, bigEndian_)
           : width == 4 ? ValueAt<std::uint32_t>(bytes, at, bigEndian_)
                        : ValueAt<std::uint64_t>(bytes, at, bigEndian_);
  }

  std::string path_;
  bool bigEndian_;
  std::size_t word_;
  std::map<int, std::string> entries_;
};

/// Calls `visit` with each directory of a file in turn.
template <class Visit>
void ForEachTiffPage(const std::string& path, const Visit& visit) {
  const std::string opening = FileBytes(path, 0, 16);
  const bool bigEndian = StartsWith(opening, "MM");
  const bool wide = ValueAt<std::uint16_t>(opening, 2, bigEndian) == 43;
  std::uint64_t offset =
      wide ? ValueAt<std::uint64_t>(opening, 8, bigEndian) : ValueAt<std::uint32_t>(opening, 4, bigEndian);
  for (std::set<std::uint64_t> seen; offset != 0 && seen.insert(offset).second;) {
    const TiffPage page(path, offset, bigEndian, wide);
    offset = page.next;
    visit(page);
  }
}

}  // namespace cudafilters::formats
