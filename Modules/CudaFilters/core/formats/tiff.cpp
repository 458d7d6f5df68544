#include "core/formats/tiff.h"

#include <set>

#include "core/base/error.h"
#include "core/formats/files.h"
#include "core/formats/text.h"

namespace cudafilters::formats {
namespace {

enum TiffTag {
  kTiffSubfileType = 254,
  kTiffWidth = 256,
  kTiffHeight = 257,
  kTiffBits = 258,
  kTiffCompression = 259,
  kTiffDescription = 270,
  kTiffStripOffsets = 273,
  kTiffSamples = 277,
  kTiffStripBytes = 279,
  kTiffResolutionX = 282,
  kTiffResolutionY = 283,
  kTiffTileOffsets = 324,
  kTiffTileBytes = 325,
  kTiffLsm = 34412,
};

// One directory, in classic TIFF or in BigTIFF.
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

  // The fewest bytes that its coding can pack it into.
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

  std::uint64_t next;

 private:
  static constexpr int kRational = 5;

  int Type(int tag) const { return ValueAt<std::uint16_t>(entries_.at(tag), 2, bigEndian_); }

  std::size_t Width(int tag) const {
    constexpr std::array<std::size_t, 19> kWidths{1, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 1, 1, 8, 8, 8};
    return kWidths[Type(tag) < 19 ? Type(tag) : 0];
  }

  std::uint64_t Whole(std::string_view bytes, std::size_t at, std::size_t width) const {
    return width == 1   ? ValueAt<std::uint8_t>(bytes, at)
           : width == 2 ? ValueAt<std::uint16_t>(bytes, at, bigEndian_)
           : width == 4 ? ValueAt<std::uint32_t>(bytes, at, bigEndian_)
                        : ValueAt<std::uint64_t>(bytes, at, bigEndian_);
  }

  const std::string& path_;
  bool bigEndian_;
  std::size_t word_;
  std::map<int, std::string> entries_;
};

// What follows `opening`, up to one of the `ends`.
std::string TextAfter(const std::string& text, const std::string& opening, const char* ends) {
  const std::size_t found = text.find(opening);
  const std::size_t first = found == std::string::npos ? text.size() : found + opening.size();
  return text.substr(first, text.find_first_of(ends, first) - first);
}

}  // namespace

TiffStack::TiffStack(const std::string& path, const std::string& subject) : subject_(subject) {
  const std::string opening = FileBytes(path, 0, 16);
  const bool bigEndian = StartsWith(opening, "MM");
  const bool wide = ValueAt<std::uint16_t>(opening, 2, bigEndian) == 43;
  const std::uint64_t start =
      wide ? ValueAt<std::uint64_t>(opening, 8, bigEndian) : ValueAt<std::uint32_t>(opening, 4, bigEndian);
  const TiffPage first(path, start, bigEndian, wide);
  const auto fileBytes = static_cast<double>(std::filesystem::file_size(path));
  double least = 0;
  std::set<std::uint64_t> seen;
  for (std::uint64_t offset = start; offset != 0 && seen.insert(offset).second;) {
    const TiffPage page(path, offset, bigEndian, wide);
    offset = page.next;
    RequireRoom(least += page.LeastBytes(), fileBytes);
    if (!first.Has(kTiffLsm)) {  // Zeiss states the lengths before compression.
      page.RequireWhole(fileBytes);
    }
    constexpr unsigned kReducedOrMask = 5;  // ITK passes over such pages.
    if ((ToPixel<std::uint32_t>(page.Number(kTiffSubfileType, 0)) & kReducedOrMask) == 0) {
      ++pages_;
      for (const TiffTag tag : {kTiffWidth, kTiffHeight, kTiffBits, kTiffSamples}) {
        if (page.Number(tag, 1) != first.Number(tag, 1)) {
          throw InputError(subject + " has pages of different sizes or pixel types; save one level of it by itself.");
        }
      }
    }
  }
  const std::string description = first.Bytes(kTiffDescription);
  if (Contains(description, "<OME") || Contains(description, ":OME ")) {
    ReadOme(description, first.Number(kTiffSamples, 1));
  } else if (StartsWith(description, "ImageJ=")) {
    ReadImageJ(description, {first.Number(kTiffResolutionX, 0), first.Number(kTiffResolutionY, 0)});
  } else if (first.Has(kTiffLsm)) {
    const std::string info = first.Bytes(kTiffLsm);
    counts_ = {{'C', 1}, {'Z', ValueAt<std::int32_t>(info, 16)}, {'T', ValueAt<std::int32_t>(info, 24)}};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      steps_[axis] = 1e3 * ValueAt<double>(info, 40 + 8 * axis);
    }
  }
  double planes = 1;
  for (auto& [axis, count] : counts_) {
    planes *= count = std::max(std::floor(count), 1.0);
  }
  if (!counts_.empty() && planes != pages_) {
    throw InputError(Concat(subject, " describes a stack of ", planes, " planes but has ", pages_,
                            " pages, as one of several files or series has; export one series as a single OME-TIFF."));
  }
}

void TiffStack::ReadImageJ(const std::string& description, const std::array<double, 2>& resolution) {
  const auto text = [&](const std::string& key) { return Stripped(TextAfter(description, "\n" + key + "=", "\n")); };
  const auto number = [&](const std::string& key, double otherwise) { return NumberIn(text(key), otherwise); };
  counts_ = {{'C', number("channels", 1)}, {'T', number("frames", 1)}};
  counts_['Z'] = number("slices", number("images", pages_) / std::max(counts_['C'] * counts_['T'], 1.0));
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name(1, "xyz"[axis]);
    const std::string unit = text(text(name + "unit").empty() ? "unit" : name + "unit");
    // Without a unit here, TIFF's own holds across the page.
    const double step = axis == 2                               ? std::abs(number("spacing", 1))
                        : unit.empty() || resolution[axis] == 0 ? 0
                                                                : 1 / resolution[axis];
    steps_[axis] = step * Millimetres(unit, subject_);
    originVoxel_[axis] = number(name + "origin", 0);
  }
  steps_[3] = number("finterval", 0) * Seconds(text("tunit")).value_or(1);
}

void TiffStack::ReadOme(const std::string& description, double samples) {
  std::string pixels = TextAfter(description, Contains(description, "<Pixels") ? "<Pixels" : ":Pixels", ">");
  std::replace_if(
      pixels.begin(), pixels.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  std::replace(pixels.begin(), pixels.end(), '\'', '"');
  const auto text = [&](const std::string& key) { return TextAfter(pixels, " " + key + "=\"", "\""); };
  const std::string order = text("DimensionOrder");
  if (order.size() != 5 || !std::is_permutation(order.begin() + 2, order.end(), order_.begin())) {
    throw InputError(subject_ + " is an OME-TIFF whose axes and voxel size are stated in another file; export one " +
                     "series as a single OME-TIFF.");
  }
  order_ = order.substr(2);
  counts_ = {{'C', NumberIn(text("SizeC"), 1) / std::max(samples, 1.0)},
             {'Z', NumberIn(text("SizeZ"), 1)},
             {'T', NumberIn(text("SizeT"), 1)}};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = std::string("PhysicalSize") + "XYZ"[axis];
    const std::string unit = text(name + "Unit");
    steps_[axis] = NumberIn(text(name), 0) * Millimetres(unit.empty() ? "um" : unit, subject_);
  }
  steps_[3] = NumberIn(text("TimeIncrement"), 0) * Seconds(text("TimeIncrementUnit")).value_or(1);
  if (counts_['Z'] > 1 && steps_[0] > 0 && !(steps_[2] > 0)) {
    throw InputError(subject_ + " states the size of its pixels but no spacing of its slices; set its PhysicalSizeZ.");
  }
}

Image TiffStack::Arranged(Image pages) const {
  if (counts_.empty()) {
    return pages;
  }
  if (static_cast<double>(pages.geometry.size[2]) != pages_) {
    throw InputError(subject_ + " has pages that ITK passes over; export one series as a single OME-TIFF.");
  }
  const auto count = [&](char axis) { return static_cast<std::int64_t>(counts_.at(axis)); };
  Geometry grid = pages.geometry;
  grid.size[2] = count('Z');
  grid.dimension = count('Z') * count('T') > 1 ? 3 : 2;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    grid.spacing[axis] = steps_[axis] > 0 ? steps_[axis] : grid.spacing[axis];
    grid.origin[axis] -= originVoxel_[axis] * grid.spacing[axis];
  }
  Validate(grid, subject_);
  Layout layout = pages.layout;
  if (count('T') > 1) {
    layout.series = {{count('T'), steps_[3] > 0 ? steps_[3] : 1, 0}};
  }
  if (count('C') * count('T') == 1) {
    pages.geometry = grid;
    return pages;
  }
  if (count('C') > 1) {
    layout.components *= static_cast<int>(count('C'));
    layout.kind = PixelKind::Vector;
  }
  Image image(grid, pages.type(), layout);
  const std::size_t pixelBytes = pages.layout.components * SizeOf(pages.type());
  const std::int64_t pixels = grid.size[0] * grid.size[1];
  for (std::int64_t page = 0; page < pages.geometry.size[2]; ++page) {
    std::map<char, std::int64_t> at;
    std::int64_t rest = page;
    for (const char axis : order_) {
      at[axis] = rest % count(axis);
      rest /= count(axis);
    }
    const std::int64_t channels = count('C');
    const std::int64_t first = (at['T'] * count('Z') + at['Z']) * pixels * channels + at['C'];
    for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
      std::memcpy(image.data() + (first + pixel * channels) * pixelBytes,
                  pages.data() + (page * pixels + pixel) * pixelBytes, pixelBytes);
    }
  }
  return image;
}

}  // namespace cudafilters::formats
