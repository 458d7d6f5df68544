#include "cli/files/dicom_length.h"

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "core/base/error.h"

namespace cudafilters::cli {
namespace {

constexpr std::uint32_t kMetaGroup = 0x0002;
constexpr std::uint32_t kItemGroup = 0xFFFE;
constexpr std::uint32_t kTransferSyntax = 0x00020010;
constexpr std::uint32_t kPixelData = 0x7FE00010;
constexpr std::uint32_t kUndefinedLength = 0xFFFFFFFF;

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

// Steps from element to element, and into those of undefined length. What it cannot follow is left to GDCM.
bool EndsInsideAnElement(std::istream& file, std::int64_t size) {
  std::string syntax;
  while (file.tellg() < size) {
    const std::uint32_t group = TakeLittleEndian(file, 2);
    const std::uint32_t tag = group << 16U | TakeLittleEndian(file, 2);
    const bool deflatedOrBigEndian = syntax == "1.2.840.10008.1.2.1.99" || syntax == "1.2.840.10008.1.2.2";
    if (group != kMetaGroup && deflatedOrBigEndian) {
      return false;
    }
    int lengthBytes = 4;
    if (group == kMetaGroup || (group != kItemGroup && syntax != "1.2.840.10008.1.2")) {
      const std::string kind = Take(file, 2);
      if (file && kind.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") != std::string::npos) {
        return false;
      }
      lengthBytes = std::string("OB OD OF OL OV OW SQ SV UC UN UR UT UV").find(kind) == std::string::npos ? 2 : 4;
      file.ignore(lengthBytes - 2);
    }
    const std::uint32_t length = TakeLittleEndian(file, lengthBytes);
    if (!file || (length != kUndefinedLength && length > size - file.tellg())) {
      return true;
    }
    if (length == kUndefinedLength) {
      continue;
    }
    if (tag == kPixelData) {
      return false;
    }
    if (tag == kTransferSyntax) {
      syntax = Take(file, length);
      syntax.erase(syntax.find_last_of("0123456789") + 1);
    } else {
      file.seekg(length, std::ios::cur);
    }
  }
  return false;
}

}  // namespace

void RefuseTruncatedDicom(const std::string& path) {
  constexpr int kPreamble = 128;
  if (!std::filesystem::is_regular_file(path)) {
    return;
  }
  std::ifstream file(path, std::ios::binary);
  if (Take(file.ignore(kPreamble), 4) == "DICM" &&
      EndsInsideAnElement(file, static_cast<std::int64_t>(std::filesystem::file_size(path)))) {
    throw InputError("The DICOM file '" + path + "' is truncated; copy or export it again.");
  }
}

}  // namespace cudafilters::cli
