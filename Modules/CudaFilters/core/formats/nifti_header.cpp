#include "core/formats/nifti_header.h"

#include "core/formats/fields.h"
#include "core/formats/text.h"

namespace cudafilters::formats {
namespace {

using Version = NiftiHeader::Version;

constexpr std::int32_t kFirstHeaderBytes = 348;
constexpr std::int32_t kSecondHeaderBytes = 540;

// Where a number lies in each of the two versions, and as what.
struct Slot {
  std::size_t offsetInFirst;
  PixelType typeInFirst;
  std::size_t offsetInSecond;
  PixelType typeInSecond;

  PixelType Type(Version version) const { return version == Version::Two ? typeInSecond : typeInFirst; }
  std::size_t Place(Version version, std::size_t index) const {
    return (version == Version::Two ? offsetInSecond : offsetInFirst) + index * SizeOf(Type(version));
  }
};

constexpr Slot RealSlot(std::size_t first, std::size_t second) {
  return {first, PixelType::Float32, second, PixelType::Float64};
}

constexpr std::array<std::pair<const char*, Slot>, 10> kNumberFields{
    {{"dim_info", {39, PixelType::UInt8, 524, PixelType::UInt8}},
     {"intent_p1", RealSlot(56, 80)},
     {"intent_p2", RealSlot(60, 88)},
     {"intent_p3", RealSlot(64, 96)},
     {"intent_code", {68, PixelType::Int16, 504, PixelType::Int32}},
     {"slice_start", {74, PixelType::Int16, 224, PixelType::Int64}},
     {"slice_end", {120, PixelType::Int16, 232, PixelType::Int64}},
     {"slice_code", {122, PixelType::UInt8, 496, PixelType::Int32}},
     {"xyzt_units", {123, PixelType::UInt8, 500, PixelType::Int32}},
     {"slice_duration", RealSlot(132, 208)}}};

struct TextSlot {
  const char* name;
  std::size_t offsetInFirst;
  std::size_t offsetInSecond;
  std::size_t length;

  std::size_t Place(Version version) const { return version == Version::Two ? offsetInSecond : offsetInFirst; }
};
constexpr std::array<TextSlot, 2> kTextFields{{{"descrip", 148, 240, 80}, {"intent_name", 328, 508, 16}}};

// Calls `visit(first, count, slot)` for each member that is stored as numbers.
template <class Header, class Visit>
void ForEachMember(Header& header, const Visit& visit) {
  visit(header.dim.data(), 8, Slot{40, PixelType::Int16, 16, PixelType::Int64});
  visit(&header.datatype, 1, Slot{70, PixelType::Int16, 12, PixelType::Int16});
  visit(&header.bitpix, 1, Slot{72, PixelType::Int16, 14, PixelType::Int16});
  visit(header.pixdim.data(), 8, RealSlot(76, 104));
  visit(&header.voxOffset, 1, Slot{108, PixelType::Float32, 168, PixelType::Int64});
  visit(&header.sclSlope, 1, RealSlot(112, 176));
  visit(&header.sclInter, 1, RealSlot(116, 184));
  if (header.version != Version::Analyze) {
    visit(&header.toffset, 1, RealSlot(136, 216));
    visit(&header.qformCode, 1, Slot{252, PixelType::Int16, 344, PixelType::Int32});
    visit(&header.sformCode, 1, Slot{254, PixelType::Int16, 348, PixelType::Int32});
    visit(header.quatern.data(), 3, RealSlot(256, 352));
    visit(header.qoffset.data(), 3, RealSlot(268, 376));
    visit(header.srow.data(), 12, RealSlot(280, 400));
  }
}

}  // namespace

std::optional<NiftiHeader> NiftiHeader::Read(Unpacked& file) {
  std::string bytes = file.Take(kFirstHeaderBytes);
  const auto isLength = [](std::int32_t size) { return size == kFirstHeaderBytes || size == kSecondHeaderBytes; };
  NiftiHeader header;
  header.bigEndian = !isLength(ValueAt<std::int32_t>(bytes, 0));
  const auto length = ValueAt<std::int32_t>(bytes, 0, header.bigEndian);
  if (!isLength(length)) {
    return std::nullopt;
  }
  bytes += file.Take(length - kFirstHeaderBytes);
  if (bytes.size() != static_cast<std::size_t>(length)) {
    throw Damage();
  }
  const std::string magic = bytes.substr(length == kSecondHeaderBytes ? 4 : 344, 3);
  header.version = length == kSecondHeaderBytes       ? Version::Two
                   : magic == "n+1" || magic == "ni1" ? Version::One
                                                      : Version::Analyze;
  header.paired = magic != "n+1" && magic != "n+2";

  const auto load = [&](double* values, std::size_t count, const Slot& slot) {
    for (std::size_t index = 0; index < count; ++index) {
      values[index] = VisitPixelType(slot.Type(header.version), [&](auto zero) {
        return static_cast<double>(ValueAt<decltype(zero)>(bytes, slot.Place(header.version, index), header.bigEndian));
      });
    }
  };
  ForEachMember(header, load);
  if (header.version == Version::Analyze) {
    header.analyzeOrientation = ValueAt<std::uint8_t>(bytes, 252);
    load(header.spmOrigin.data(), 3, {253, PixelType::Int16, 0, PixelType::Int16});
    return header;
  }
  for (const auto& [name, slot] : kNumberFields) {
    double value = 0;
    load(&value, 1, slot);
    header.fields[name] = Spelled({std::isfinite(value) ? value : 0});
  }
  for (const TextSlot& slot : kTextFields) {
    const std::string text = bytes.substr(slot.Place(header.version), slot.length);
    header.fields[slot.name] = text.substr(0, text.find('\0'));
  }
  return header;
}

std::string NiftiHeader::Bytes() const {
  std::string bytes(static_cast<std::size_t>(Length()), '\0');
  const auto put = [&](std::size_t offset, const std::string& part) { bytes.replace(offset, part.size(), part); };
  const auto store = [&](const double* values, std::size_t count, const Slot& slot) {
    for (std::size_t index = 0; index < count; ++index) {
      put(slot.Place(version, index), VisitPixelType(slot.Type(version), [&](auto zero) {
            return LittleEndian(ToPixel<decltype(zero)>(values[index]));
          }));
    }
  };
  if (version == Version::Two) {
    put(0, LittleEndian(kSecondHeaderBytes) + (paired ? "ni2" : "n+2") + '\0' + "\r\n\x1A\n");
  } else {
    put(0, LittleEndian(kFirstHeaderBytes));
    put(38, "r");  // Analyze's mark of a regular image, which old readers look for.
    put(344, paired ? "ni1" : "n+1");
  }
  ForEachMember(*this, store);
  for (const auto& [name, slot] : kNumberFields) {
    const double value = NumberIn(FieldText(fields, name), 0);
    store(&value, 1, slot);
  }
  for (const TextSlot& slot : kTextFields) {
    put(slot.Place(version), FieldText(fields, slot.name).substr(0, slot.length));
  }
  return bytes;
}

}  // namespace cudafilters::formats
