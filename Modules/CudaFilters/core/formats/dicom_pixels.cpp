#include "core/formats/dicom_pixels.h"

#include "core/base/error.h"
#include "core/formats/text.h"

namespace cudafilters::formats::dicom {
namespace {

constexpr const char* kRunLengths = "1.2.840.10008.1.2.5";

std::string TagBytes(std::uint32_t tag) {
  return LittleEndian(static_cast<std::uint16_t>(tag >> 16U)) + LittleEndian(static_cast<std::uint16_t>(tag));
}

std::string ElementBytes(std::uint32_t tag, const std::string& kind, std::string value) {
  value.append(value.size() % 2, kind == "UI" ? '\0' : ' ');
  return TagBytes(tag) + kind + LittleEndian(static_cast<std::uint16_t>(value.size())) + value;
}

std::string ShortElement(std::uint32_t tag, std::int64_t value) {
  return ElementBytes(tag, "US", LittleEndian(static_cast<std::uint16_t>(value)));
}

// The inverse of PS3.3, C.7.6.3.1.2.
void YbrToRgb(double* pixel, double highest) {
  const double y = pixel[0];
  const double blue = pixel[1] - (highest + 1) / 2;
  const double red = pixel[2] - (highest + 1) / 2;
  const auto clamped = [&](double value) { return std::clamp(std::round(value), 0.0, highest); };
  pixel[0] = clamped(y + 1.402 * red);
  pixel[1] = clamped(y - 0.344136 * blue - 0.714136 * red);
  pixel[2] = clamped(y + 1.772 * blue);
}

}  // namespace

Storage::Storage(const File& file, const std::string& subject)
    : file_(file),
      photometric_(file.data.Text(kPhotometric)),
      samples_(file.data.Short(kSamples, 1)),
      planar_(file.data.Short(kPlanar) == 1) {
  const DataSet& data = file.data;
  size = {data.Short(kColumns), data.Short(kRows), 1};
  if (Product(size) == 0) {
    file.RefuseDamaged("it states no size");
  }
  const int bits = file.pixelTag == kFloatPixels    ? 32
                   : file.pixelTag == kDoublePixels ? 64
                                                    : data.Short(kBitsAllocated);
  const bool isColour = photometric_ == "RGB" || StartsWith(photometric_, "YBR_FULL") ||
                        (file.fragments > 0 && StartsWith(photometric_, "YBR_"));
  if ((bits != 8 && bits != 16 && bits != 32 && file.pixelTag == kPixelData) || (samples_ != 1 && samples_ != 3) ||
      (samples_ == 3 && !isColour)) {
    throw InputError(Concat(subject, " has ", photometric_, " pixels of ", samples_, " times ", bits,
                            " bits, which are not read", kConversion));
  }
  // Writers disagree on the order of the two halves of such a value.
  if (bits == 32 && data.bigEndian && file.IsDose()) {
    throw InputError(subject + " is a 32-bit dose in the retired big-endian encoding; export it as little-endian.");
  }
  const bool isSigned = data.Short(kSigned) != 0;
  type = stored_ = file.pixelTag == kPixelData ? static_cast<PixelType>(bits / 16 * 2 + (isSigned ? 1 : 0))
                   : bits == 32                ? PixelType::Float32
                                               : PixelType::Float64;
  bitsStored_ = data.Short(kBitsStored);
  bitsStored_ = bitsStored_ > 0 && bitsStored_ < bits ? bitsStored_ : bits;
  shift_ = data.Short(kHighBit) + 1 - bitsStored_;
  shift_ = shift_ > 0 && shift_ + bitsStored_ <= bits && file.fragments == 0 ? shift_ : 0;
  lowest = isSigned ? -std::ldexp(1, bitsStored_ - 1) : 0;
  highest = lowest + std::ldexp(1, bitsStored_) - 1;
  components = samples_;

  if (!data.Text(kFrames).empty() && data.Numbers(kFrames).size() != 1) {
    file.RefuseDamaged("its NumberOfFrames is no number");
  }
  const double stated = std::max(data.Number(kFrames, 1), 1.0);
  RequireWithinLimit(stated * static_cast<double>(Product(size) * samples_), subject);
  frames = static_cast<std::int64_t>(stated);
  RequireRoomForPixels(subject);
  if (samples_ == 1 && photometric_ == "PALETTE COLOR") {
    for (std::uint32_t channel = 0; channel < 3; ++channel) {
      AddTable(data, kRedDescriptor + channel, kRedTable + channel, subject);
    }
  } else if (samples_ == 1 && !data.Items(kModalityTable).empty() && data.Bytes(kSlope).empty()) {
    AddTable(data.Item(kModalityTable), kTableDescriptor, kTableData, subject);
  }
}

bool Storage::IsHalved() const {
  return samples_ == 3 && photometric_ == "YBR_FULL_422" && file_.fragments == 0;
}

std::size_t Storage::ValuesInFrame() const {
  return IsHalved() ? DivideUp(Product(size), 2) * 4 : Product(size) * samples_;
}

void Storage::RequireRoomForPixels(const std::string& subject) const {
  const auto frameBytes = static_cast<double>(ValuesInFrame() * SizeOf(stored_));
  auto room = static_cast<double>(file_.pixelBytes);
  if (file_.fragments > 0) {
    if (StartsWith(file_.syntax, "1.2.840.10008.1.2.4.10")) {
      throw InputError(subject + " holds an MPEG video, which is not read; export its frames as images.");
    }
    // JPEG 2000 packs a blank frame into almost nothing, so only a huge one is held to the usual ratio.
    constexpr double kHugeFrame = 1U << 28U;
    const double most = file_.syntax == kRunLengths ? 64 * room : std::max(kHugeFrame, kMostDeflation * room);
    room = std::min(frameBytes, most) * static_cast<double>(file_.fragments - 1);
    room = file_.syntax == kRunLengths ? std::min(room, most) : room;
  }
  if (static_cast<double>(frames) * frameBytes > room) {
    file_.RefuseDamaged("its header claims more than the file holds");
  }
}

// The descriptor has the number of entries, the pixel value of the first, and their bits.
void Storage::AddTable(const DataSet& data, std::uint32_t descriptor, std::uint32_t entries,
                       const std::string& subject) {
  const std::vector<double> stated = data.Values<std::uint16_t>(descriptor);
  const std::size_t count = stated.size() != 3 || stated[0] == 0 ? 65536 : static_cast<std::size_t>(stated[0]);
  Table table{0, data.Bytes(entries).size() < 2 * count ? data.Values<std::uint8_t>(entries)
                                                        : data.Values<std::uint16_t>(entries)};
  if (stated.size() != 3 || table.entries.size() < count || stored_ >= PixelType::Float32) {
    throw InputError(subject + " has a segmented or incomplete lookup table, which is not read" + kConversion);
  }
  table.first = file_.data.Short(kSigned) != 0 ? data.Values<std::int16_t>(descriptor)[1] : stated[1];
  table.entries.resize(count);
  // As in ITK, the colours of 8-bit indices have 8 bits.
  const bool isPalette = descriptor != kTableDescriptor;
  const bool narrow = isPalette && SizeOf(stored_) == 1;
  if (narrow && *std::max_element(table.entries.begin(), table.entries.end()) > UINT8_MAX) {
    for (double& entry : table.entries) {
      entry = std::floor(entry / 256);
    }
  }
  tables_.push_back(std::move(table));
  components = static_cast<int>(tables_.size());
  type = narrow ? PixelType::UInt8 : PixelType::UInt16;
  lowest = 0;
  highest = narrow ? UINT8_MAX : UINT16_MAX;
}

void Storage::Load(const Decoders& decoders) {
  bytes_ = file_.inflated.empty() ? FileBytes(file_.path, file_.pixelOffset, file_.pixelBytes)
                                  : file_.inflated.substr(file_.pixelOffset, file_.pixelBytes);
  if (bytes_.size() != file_.pixelBytes) {
    file_.RefuseDamaged("it ends too soon");
  }
  if (file_.fragments > 0) {
    return file_.syntax == kRunLengths ? DecodeRunLengths() : Decode(decoders);
  }
  const std::size_t width =
      std::max<std::size_t>(SizeOf(stored_), file_.pixelsAreWords && file_.data.bigEndian ? 2 : 1);
  ToNativeOrder(bytes_.data(), bytes_.size(), width, file_.data.bigEndian);
}

// A fragment for each frame holds a segment for each byte of each sample, the highest first (PS3.5, annex G). GDCM
// mixes up the bytes of colours that have more than 8 bits.
void Storage::DecodeRunLengths() {
  const std::string coded = std::move(bytes_);
  const std::size_t width = SizeOf(stored_);
  const std::size_t pixelBytes = samples_ * width;
  const std::size_t pixels = Product(size);
  bytes_.assign(frames * pixels * pixelBytes, '\0');
  std::size_t item = 8 + std::size_t{ValueAt<std::uint32_t>(coded, 4)};  // After the table of offsets.
  for (std::int64_t frame = 0; frame < frames; ++frame) {
    const std::size_t length = ValueAt<std::uint32_t>(coded, item + 4);
    const std::string_view fragment = std::string_view(coded).substr(item + 8, length);
    item += 8 + length;
    for (std::size_t segment = 0; segment < pixelBytes; ++segment) {
      char* const to = &bytes_[frame * pixels * pixelBytes + segment];
      std::size_t at = ValueAt<std::uint32_t>(fragment, 4 + 4 * segment);
      for (std::size_t pixel = 0; pixel < pixels;) {
        const int code = ValueAt<std::uint8_t>(fragment, at++);
        const bool repeats = code > 128;
        for (int left = repeats ? 257 - code : code == 128 ? 0 : code + 1; left > 0 && pixel < pixels; --left) {
          to[pixel++ * pixelBytes] = ValueAt<char>(fragment, repeats ? at : at++);
        }
        at += repeats ? 1 : 0;
      }
    }
  }
  ToNativeOrder(bytes_.data(), bytes_.size(), width, true);
  planar_ = false;
}

// ITK is given the fragments in a file that says nothing else, so that it neither scales nor inverts them.
void Storage::Decode(const Decoders& decoders) {
  constexpr const char* kSecondaryCapture = "1.2.840.10008.5.1.4.1.1.7";
  const std::string told = samples_ == 1 ? "MONOCHROME2" : photometric_;
  const std::string meta =
      ElementBytes(kMediaClass, "UI", kSecondaryCapture) + ElementBytes(kTransferSyntax, "UI", file_.syntax);
  const std::string header = Concat(
      std::string(128, '\0'), "DICM",
      ElementBytes(0x00020000, "UL", LittleEndian(static_cast<std::uint32_t>(meta.size()))), meta,
      ElementBytes(kClass, "UI", kSecondaryCapture), ElementBytes(kInstanceUid, "UI", "2.25.1"),
      ShortElement(kSamples, samples_), ElementBytes(kPhotometric, "CS", told),
      samples_ > 1 ? ShortElement(kPlanar, file_.data.Short(kPlanar)) : "",
      ElementBytes(kFrames, "IS", std::to_string(frames)), ShortElement(kRows, size[1]),
      ShortElement(kColumns, size[0]), ShortElement(kBitsAllocated, 8 * static_cast<std::int64_t>(SizeOf(stored_))),
      ShortElement(kBitsStored, bitsStored_), ShortElement(kHighBit, bitsStored_ - 1),
      ShortElement(kSigned, file_.data.Short(kSigned) != 0 ? 1 : 0), TagBytes(kPixelData), "OB",
      LittleEndian(std::uint16_t{0}), LittleEndian(UINT32_MAX));
  const ScratchFolder folder;
  const std::string path = folder / "pixels.dcm";
  Geometry row;
  row.size[0] = frames * static_cast<std::int64_t>(ValuesInFrame());
  Image decoded(row, stored_);
  try {
    WriteBytes(path, {header, bytes_});
  } catch (const std::system_error& error) {
    throw Error(Concat("A temporary file cannot be written (", error.what(), "); set TMPDIR to a folder with room."));
  }
  try {
    const ItkHeader found = decoders.ReadHeader(path, "GDCM");
    if (found.size.size() != 3 ||
        Index3{found.size[0], found.size[1], found.size[2]} != Index3{size[0], size[1], frames} ||
        found.components != samples_ || SizeOf(found.type) != SizeOf(stored_)) {
      throw std::runtime_error("the pixels are not as the header says");
    }
    decoders.ReadVoxels(path, "GDCM", decoded);
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error&) {
    throw InputError(Concat(file_.called, " has compressed pixels that ITK cannot decode, of the ", "transfer syntax ",
                            file_.syntax, kConversion));
  }
  bytes_.assign(reinterpret_cast<const char*>(decoded.data()), decoded.size());
  planar_ = false;
  photometric_ = samples_ == 1 ? photometric_ : "RGB";  // It turns YBR into RGB.
}

void Storage::Unpack(std::int64_t frame, std::vector<double>& values) const {
  const std::size_t pixels = Product(size);
  const std::size_t count = ValuesInFrame();
  values.resize(count);
  VisitPixelType(stored_, [&](auto zero) {
    using T = decltype(zero);
    const char* const from = bytes_.data() + frame * count * sizeof(T);
    const std::int64_t span = std::is_integral_v<T> ? std::int64_t{1} << bitsStored_ : 0;
    const std::int64_t sign = std::is_signed_v<T> ? span / 2 : 0;
    const std::int64_t flip = photometric_ == "MONOCHROME1" ? span - 1 : 0;  // As in ITK, which shows it upright.
    for (std::size_t at = 0; at < count; ++at) {
      T value;
      std::memcpy(&value, from + at * sizeof(T), sizeof(T));
      if constexpr (std::is_integral_v<T>) {  // The bits beside those stored may hold an overlay.
        const auto bits = static_cast<std::int64_t>(static_cast<std::make_unsigned_t<T>>(value));
        values[at] = static_cast<double>((((bits >> shift_) & (span - 1)) ^ flip ^ sign) - sign);
      } else {
        values[at] = value;
      }
    }
  });
  if (components == 1 && tables_.empty()) {
    return;
  }
  const std::vector<double> stored = std::move(values);
  values.assign(pixels * components, 0);
  const bool halved = IsHalved();
  const bool ybr = samples_ == 3 && StartsWith(photometric_, "YBR_FULL");
  for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
    double* const to = &values[pixel * components];
    for (std::size_t channel = 0; channel < static_cast<std::size_t>(components); ++channel) {
      if (!tables_.empty()) {
        const Table& table = tables_[channel];
        const auto last = static_cast<double>(table.entries.size() - 1);
        to[channel] = table.entries[static_cast<std::size_t>(std::clamp(stored[pixel] - table.first, 0.0, last))];
      } else if (halved) {  // Two pixels are stored as Y, Y, Cb, Cr.
        to[channel] = stored[pixel / 2 * 4 + (channel == 0 ? pixel % 2 : channel + 1)];
      } else {
        to[channel] = stored[planar_ ? channel * pixels + pixel : pixel * 3 + channel];
      }
    }
    if (ybr) {
      YbrToRgb(to, highest);
    }
  }
}

}  // namespace cudafilters::formats::dicom
