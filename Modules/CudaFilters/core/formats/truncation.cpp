#include "core/formats/truncation.h"

#include <fstream>

#include "core/formats/fields.h"
#include "core/formats/files.h"
#include "core/formats/stored_voxels.h"
#include "core/formats/text.h"

namespace cudafilters::formats {
namespace {

void RequireWords(const std::string& path, std::int64_t offset, double count) {
  std::ifstream file(path, std::ios::binary);
  file.seekg(offset);
  double found = 0;
  for (std::string word; found < count && file >> word;) {
    ++found;
  }
  RequireRoom(count, found);
}

void RequireWholeMeta(const StoredVoxels& stored, double values, double bytes) {
  const auto field = [&](const char* key) { return FieldText(stored.fields, key); };
  if (stored.expansion == kMostDeflation) {
    RequireRoom(NumberIn(field("compresseddatasize"), 0), stored.Room() / kMostDeflation);
  } else if (stored.expansion == 1) {
    RequireRoom(bytes + (stored.offset == 0 ? NumberIn(field("headersize"), 0) : 0), stored.Room());
  } else if (stored.files.size() == 1) {
    RequireWords(stored.files.front(), stored.offset, values);
  }
}

// Rows are padded to whole words, unless they are coded as run lengths.
void RequireWholeBmp(const std::string& path, const ItkHeader& header, double fileBytes) {
  const std::string opening = FileBytes(path, 0, 38);
  const bool oldest = ValueAt<std::uint32_t>(opening, 14) == 12;
  const double bits = ValueAt<std::uint16_t>(opening, oldest ? 24 : 28);
  const std::uint32_t coding = oldest ? 0 : ValueAt<std::uint32_t>(opening, 30);
  const double rows =
      4 * std::ceil(static_cast<double>(header.size[0]) * bits / 32) * static_cast<double>(header.size[1]);
  RequireRoom(
      ValueAt<std::uint32_t>(opening, 10) + (coding == 1 || coding == 2 ? ValueAt<std::uint32_t>(opening, 34) : rows),
      fileBytes);
}

// The values follow the line that names their kind, and that of a lookup table if there is one.
void RequireWholeVtk(const std::string& path, double values, double bytes, double fileBytes) {
  const std::string opening = FileBytes(path, 0, 4096);
  std::size_t last = 0;
  for (const char* line : {"\nSCALARS", "\nCOLOR_SCALARS", "\nVECTORS", "\nTENSORS", "\nLOOKUP_TABLE"}) {
    last = Contains(opening, line) ? std::max(last, opening.find(line)) : last;
  }
  const auto offset = static_cast<std::int64_t>(std::min(opening.find('\n', last + 1), opening.size()) + 1);
  if (Contains(opening.substr(0, last), "\nASCII")) {
    RequireWords(path, offset, values);
  } else {
    RequireRoom(static_cast<double>(offset) + bytes, fileBytes);
  }
}

// `last` opens the last part of the data, which `end` has to follow.
void RequireEndMarker(const std::string& path, const char* last, const char* end) {
  const std::string bytes = FileBytes(path);
  if (bytes.find(end, bytes.rfind(last)) == std::string::npos) {
    throw Damage();
  }
}

}  // namespace

void RequireWhole(const std::string& path, const std::string& format, const ItkHeader& header, double values,
                  const Decoders& decoders) {
  const auto fileBytes = static_cast<double>(std::filesystem::file_size(path));
  const double bytes = values * static_cast<double>(SizeOf(header.type));
  const std::map<std::string, double> fixedHeaders{{"Gipl", 256}, {"MGH", 284}, {"BioRad", 76}};
  if (format == "PNG" || format == "JPEG" || format == "BMP") {
    RequireRoom(values / header.components / 8, fileBytes * kMostDeflation);
  }
  if (format == "Nrrd" || format == "Meta") {
    const StoredVoxels stored(path);
    RequireRoom(bytes, stored.Room());
    if (format == "Meta") {
      RequireWholeMeta(stored, values, bytes);
    }
  } else if (format == "PNG") {
    RequireEndMarker(path, "IHDR", "IEND");
  } else if (format == "JPEG") {
    RequireEndMarker(path, "\xFF\xDA", "\xFF\xD9");
  } else if (format == "JPEG2000") {
    RequireEndMarker(path, "\xFF\x93", "\xFF\xD9");
  } else if (format == "BMP") {
    RequireWholeBmp(path, header, fileBytes);
  } else if (format == "VTK") {
    RequireWholeVtk(path, values, bytes, fileBytes);
  } else if (format == "MRC") {
    const std::string opening = FileBytes(path, 0, 1024);
    const bool bigEndian = ValueAt<std::uint32_t>(opening, 0) != header.size[0];
    RequireRoom(1024.0 + ValueAt<std::uint32_t>(opening, 92, bigEndian) + bytes, fileBytes);
  } else if (const auto fixed = fixedHeaders.find(format); fixed != fixedHeaders.end()) {
    Unpacked file(path, decoders);
    RequireRoom(fixed->second + bytes, file.Room());
    file.SkipTo(static_cast<std::uint64_t>(fixed->second + bytes));
    file.Finish();
  }
}

}  // namespace cudafilters::formats
