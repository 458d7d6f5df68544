#include "core/formats/tiff.h"

#include "core/base/error.h"

namespace cudafilters::formats {
namespace {

// What follows `opening`, up to one of the `ends`.
std::string TextAfter(const std::string& text, const std::string& opening, const char* ends) {
  const std::size_t found = text.find(opening);
  const std::size_t first = found == std::string::npos ? text.size() : found + opening.size();
  return text.substr(first, text.find_first_of(ends, first) - first);
}

}  // namespace

TiffStack::TiffStack(const std::string& path, const std::string& subject) : subject_(subject) {
  const auto fileBytes = static_cast<double>(std::filesystem::file_size(path));
  double least = 0;
  ForEachTiffPage(path, [&](const TiffPage& page) {
    const TiffPage& first = pages_.empty() ? page : pages_.front();
    RequireWithinLimit(page.Number(kTiffWidth, 0) * page.Number(kTiffHeight, 0), subject);
    RequireRoom(least += page.LeastBytes(), fileBytes);
    if (!first.Has(kTiffLsm)) {  // Zeiss states the lengths before compression.
      page.RequireWhole(fileBytes);
    }
    if (page.IsImage() || (pages_.empty() && page.next == 0)) {
      for (const TiffTag tag : {kTiffWidth, kTiffHeight, kTiffBits, kTiffSamples}) {
        if (page.Number(tag, 1) != first.Number(tag, 1)) {
          throw InputError(subject + " has pages of different sizes or pixel types; save one level of it by itself.");
        }
      }
      pages_.push_back(page);
    }
  });
  if (pages_.empty()) {
    throw Damage("it has no page");
  }
  const TiffPage& first = pages_.front();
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
  if (!counts_.empty() && planes != static_cast<double>(pages_.size())) {
    throw InputError(Concat(subject, " describes a stack of ", planes, " planes but has ", pages_.size(),
                            " pages, as one of several files or series has; export one series as a single OME-TIFF."));
  }
}

void TiffStack::ReadImageJ(const std::string& description, const std::array<double, 2>& resolution) {
  const auto text = [&](const std::string& key) { return Stripped(TextAfter(description, "\n" + key + "=", "\n")); };
  const auto number = [&](const std::string& key, double otherwise) { return NumberIn(text(key), otherwise); };
  counts_ = {{'C', number("channels", 1)}, {'T', number("frames", 1)}};
  counts_['Z'] = number(
      "slices", number("images", static_cast<double>(pages_.size())) / std::max(counts_['C'] * counts_['T'], 1.0));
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
  if (pages_.front().Number(kTiffBits, 1) > 8 * static_cast<double>(SizeOf(pages.type()))) {
    throw InputError(subject_ +
                     " is stored in a way of which ITK reads only 8 bits, such as turned or with its colours " +
                     "apart; save it as a plain TIFF file.");
  }
  if (counts_.empty()) {
    return pages;
  }
  if (static_cast<std::size_t>(pages.geometry.size[2]) != pages_.size()) {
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
