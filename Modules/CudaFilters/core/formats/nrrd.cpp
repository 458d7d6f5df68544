#include "core/formats/nrrd.h"

#include <fstream>

#include "core/base/names.h"
#include "core/formats/diffusion.h"
#include "core/formats/fields.h"
#include "core/formats/text.h"

namespace cudafilters::formats {
namespace {

// The words between quotation marks or, if there are none, between spaces.
std::vector<std::string> UnitsIn(const std::string& text) {
  const bool quoted = Contains(text, "\"");
  std::vector<std::string> words;
  std::istringstream stream(text);
  int part = 0;
  for (std::string word; std::getline(stream, word, quoted ? '"' : ' '); ++part) {
    if (quoted ? part % 2 == 1 : !word.empty()) {
      words.push_back(word);
    }
  }
  return words;
}

bool IsAxisOfComponents(const std::string& kind) {
  return !Contains(" domain space time ??? none ", " " + LowerCase(kind) + " ");
}

}  // namespace

void ApplyNrrdUnits(const Fields& header, Geometry& grid, Layout& layout, const std::string& subject) {
  // "space units" belong to the coordinates, and "units" to the axes of a file without a space.
  std::vector<std::string> units = UnitsIn(FieldText(header, "space units") + FieldText(header, "spaceunits"));
  if (units.empty()) {
    const std::vector<std::string> kinds = UnitsIn(FieldText(header, "kinds"));
    const std::vector<std::string> all = UnitsIn(FieldText(header, "units"));
    for (std::size_t axis = 0; axis < all.size(); ++axis) {
      if (axis >= kinds.size() || !IsAxisOfComponents(kinds[axis])) {
        units.push_back(all[axis]);
      }
    }
  }
  Vec3 scale{{1, 1, 1}};
  for (int axis = 0; axis < std::min(grid.dimension, static_cast<int>(units.size())); ++axis) {
    scale[axis] = Seconds(units[axis]) ? 1 : Millimetres(units[axis], subject);
  }
  if (units.size() > 3 && !layout.series.empty()) {
    layout.series.front().spacing *= Seconds(units[3]).value_or(1);
    layout.series.front().origin *= Seconds(units[3]).value_or(1);
  }
  if (scale.entries == Vec3{{1, 1, 1}}.entries) {
    return;
  }
  grid.origin = Diagonal(scale) * grid.origin;
  Mat3 axes = Transposed(Diagonal(scale) * grid.direction);
  for (int axis = 0; axis < 3; ++axis) {
    grid.spacing[axis] *= Norm(axes[axis]);
    axes[axis] = Normalized(axes[axis]);
  }
  grid.direction = Transposed(axes);
}

std::string NrrdFrame(const Fields& header) {
  const std::string space = LowerCase(FieldText(header, "space"));
  const bool right = StartsWith(space, "ras") || StartsWith(space, "right-anterior");
  const bool front = right || StartsWith(space, "las") || StartsWith(space, "left-anterior");
  std::vector<double> n = NumbersIn(FieldText(header, kMeasurementFrame) + FieldText(header, "measurementframe"));
  if (n.size() != 9) {
    n = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  }
  const Mat3 columns{{Vec3{{n[0], n[1], n[2]}}, Vec3{{n[3], n[4], n[5]}}, Vec3{{n[6], n[7], n[8]}}}};
  return FrameText(Diagonal({{right ? -1.0 : 1.0, front ? -1.0 : 1.0, 1}}) * Transposed(columns));
}

void DeclareNrrdFrame(const std::string& path) {
  const std::string key = std::string(kMeasurementFrame) + ":=";
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  bool hasSpace = false;
  std::size_t offset = 0;
  for (std::string line; std::getline(file, line) && !line.empty(); offset += line.size() + 1) {
    hasSpace |= line == "space: left-posterior-superior";
    if (hasSpace && StartsWith(line, key)) {
      file.seekp(static_cast<std::streamoff>(offset + key.size() - 1)).put(' ');
      file.seekp(0) << "NRRD0005";  // The first version that has the field.
      return;
    }
  }
}

}  // namespace cudafilters::formats
