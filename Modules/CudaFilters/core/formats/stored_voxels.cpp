#include "core/formats/stored_voxels.h"

#include <fstream>

#include "core/base/names.h"
#include "core/formats/files.h"
#include "core/formats/text.h"

namespace cudafilters::formats {

namespace fs = std::filesystem;

namespace {

constexpr double kTextExpansion = sizeof(double);

bool NextLine(std::istream& file, std::string& line) {
  std::getline(file, line);
  line.erase(line.find_last_not_of(" \t\r") + 1);
  return static_cast<bool>(file);
}

double ExpansionOfNrrd(const std::string& encoding) {
  if (encoding == "gz" || encoding == "gzip") {
    return kMostDeflation;
  }
  return encoding == "raw" ? 1 : encoding.rfind("bz", 0) == 0 ? HUGE_VAL : kTextExpansion;
}

}  // namespace

StoredVoxels::StoredVoxels(const fs::path& header) {
  const std::string extension = LowerCase(header.extension());
  const bool nrrd = extension == ".nrrd" || extension == ".nhdr";
  std::error_code error;
  if ((!nrrd && extension != ".mha" && extension != ".mhd") || !fs::is_regular_file(header, error)) {
    return;
  }
  std::ifstream file(header, std::ios::binary);
  std::string name;
  // An empty line ends a NRRD header. The name of the data file, or LIST, ends a MetaImage header.
  for (std::string line; (name.empty() || (nrrd && name.rfind("LIST", 0) != 0)) && NextLine(file, line);) {
    if (nrrd && line.empty()) {
      break;
    }
    const std::size_t split = std::min(line.find_first_of(":="), line.size());
    const std::string key = LowerCase(Stripped(line.substr(0, split)));
    const std::string value = Stripped(line.substr(std::min(split + 1, line.size())));
    const bool yes = value.find_first_of("Tt1") == 0;
    if (nrrd && line.compare(split, 2, ":=") == 0) {
      continue;  // A key of the user's own.
    }
    fields[key] = value;
    if (nrrd ? key == "data file" || key == "datafile" : key == "elementdatafile") {
      name = value;
    } else if (nrrd && key == "encoding") {
      expansion = ExpansionOfNrrd(LowerCase(value));
    } else if (key == "compresseddata" && yes) {
      expansion = kMostDeflation;
    } else if (key == "binarydata" && !yes) {
      expansion = std::max(expansion, kTextExpansion);
    }
  }
  if (name.empty() || (!nrrd && LowerCase(name) == "local")) {
    files = {header};
    offset = file.good() ? static_cast<std::int64_t>(file.tellg()) : static_cast<std::int64_t>(fs::file_size(header));
  } else if (name.rfind("LIST", 0) == 0) {
    while (NextLine(file, name) && !name.empty()) {
      files.push_back(header.parent_path() / name);
    }
  } else if (name.find('%') == std::string::npos || fs::exists(header.parent_path() / name, error)) {
    files = {header.parent_path() / name};
  }
}

double StoredVoxels::Room() const {
  auto bytes = static_cast<double>(-offset);
  for (const fs::path& file : files) {
    std::error_code error;
    bytes += static_cast<double>(fs::file_size(file, error));
    if (error) {
      return HUGE_VAL;
    }
  }
  return files.empty() ? HUGE_VAL : bytes > 0 ? bytes * expansion : 0;
}

}  // namespace cudafilters::formats
