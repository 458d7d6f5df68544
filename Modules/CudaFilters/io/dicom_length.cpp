#include "io/dicom_length.h"

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <vector>

#include "core/base/error.h"
#include "io/dicom_tags.h"

namespace cudafilters::io {
namespace {

constexpr std::uint32_t kMetaGroup = 0x0002;
constexpr std::uint32_t kIdentifyingGroup = 0x0008;
constexpr std::uint32_t kItemGroup = 0xFFFE;
constexpr std::uint32_t kUndefinedLength = 0xFFFFFFFF;
constexpr std::uint32_t kLongestUid = 64;

std::string Take(std::istream& file, std::size_t count) {
  std::string bytes(count, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(count));
  return bytes;
}

std::uint32_t TakeLittleEndian(std::istream& file, int count) {
  std::uint32_t value = 0;
  for (int byte = 0; byte < count; ++byte) {
    value |= static_cast<std::uint32_t>(file.get() & 0xFF) << (8 * byte);
  }
  return value;
}

struct Element {
  std::uint32_t tag;
  std::string kind;  ///< Its value representation, if the file states it.
  std::uint32_t length;

  std::uint32_t Group() const { return tag >> 16U; }
};

// Writers mix elements that state their kind with ones that do not, so two capitals count unless `implicit`.
Element TakeElement(std::istream& file, bool implicit) {
  const std::uint32_t group = TakeLittleEndian(file, 2);
  Element element{group << 16U | TakeLittleEndian(file, 2), "", TakeLittleEndian(file, 4)};
  const std::string kind{static_cast<char>(element.length), static_cast<char>(element.length >> 8U)};
  if ((group == kMetaGroup || !implicit) && group != kItemGroup &&
      kind.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string::npos) {
    element.kind = kind;
    const bool isLong = std::string("OB OD OF OL OV OW SQ SV UC UN UR UT UV").find(kind) != std::string::npos;
    element.length = isLong ? TakeLittleEndian(file, 4) : element.length >> 16U;
  }
  return element;
}

// Where the elements of a DICOM file start. One without a preamble opens with a short element, and then its neighbour.
std::optional<int> FirstElement(std::istream& file) {
  constexpr int kPreamble = 128;
  if (Take(file.ignore(kPreamble), 4) == "DICM") {
    return kPreamble + 4;
  }
  file.clear();
  const Element first = TakeElement(file.seekg(0), false);
  if ((first.Group() != kMetaGroup && first.Group() != kIdentifyingGroup) || first.length > kLongestUid) {
    return std::nullopt;
  }
  const Element second = TakeElement(file.ignore(first.length), false);
  return file && second.Group() == first.Group() && second.tag > first.tag ? std::optional(0) : std::nullopt;
}

// Steps from element to element, and into sequences. What it cannot follow is left to GDCM.
bool EndsInsideAnElement(std::istream& file, std::int64_t size) {
  std::string syntax;
  std::vector<std::uint32_t> open;  // The tags of the elements of undefined length that enclose this place.
  std::int64_t sequenceEnd = 0;     // Of the outermost sequence that states its length.
  bool hasDataSet = false;          // A GDCM that is built with assertions aborts on a file without one.
  for (std::int64_t at = file.tellg(); at < size; at = file.tellg()) {
    const bool inSequence = at < sequenceEnd;
    const Element element = TakeElement(file, syntax == "1.2.840.10008.1.2");
    if (element.Group() != kMetaGroup && (syntax == "1.2.840.10008.1.2.1.99" || syntax == "1.2.840.10008.1.2.2")) {
      return false;  // Deflated, or big-endian.
    }
    hasDataSet |= element.Group() != kMetaGroup;
    const bool inPixels = !open.empty() && open.back() == kPixelData;
    if (!file) {
      return true;
    }
    if (element.Group() == kItemGroup && element.tag != kItem) {
      open.resize(open.empty() ? 0 : open.size() - 1);
      if (inPixels && open.empty() && !inSequence) {
        return false;
      }
    } else if (inSequence && element.Group() == 0xFEFF) {  // Some scanners write a private sequence big-endian.
      file.seekg(sequenceEnd);
    } else if (element.length == kUndefinedLength) {
      open.push_back(element.tag);
    } else if (element.length > size - file.tellg()) {
      return true;
    } else if (element.tag == kPixelData && open.empty() && !inSequence) {
      return false;
    } else if (element.tag == kTransferSyntax && element.length <= kLongestUid) {
      syntax = Take(file, element.length);
      syntax.erase(syntax.find_last_of("0123456789") + 1);
    } else if (element.kind == "SQ" || (element.tag == kItem && !inPixels)) {
      sequenceEnd = std::max<std::int64_t>(sequenceEnd, file.tellg() + std::streamoff{element.length});
    } else {
      file.seekg(element.length, std::ios::cur);
    }
  }
  return !open.empty() || !hasDataSet;
}

}  // namespace

bool IsDicom(const std::string& path) {
  std::error_code error;
  std::ifstream file;
  if (std::filesystem::is_regular_file(path, error)) {
    file.open(path, std::ios::binary);
  }
  return FirstElement(file).has_value();
}

void RefuseTruncatedDicom(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (const std::optional<int> first = FirstElement(file);
      first && EndsInsideAnElement(file.seekg(*first), static_cast<std::int64_t>(std::filesystem::file_size(path)))) {
    throw InputError("The DICOM file '" + path + "' is truncated; copy or export it again.");
  }
}

}  // namespace cudafilters::io
