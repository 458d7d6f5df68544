#include "io/sample_file.h"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "core/base/error.h"
#include "io/image_reader.h"
#include "io/itk_io.h"
#include "io/point_file.h"
#include "io/text_table.h"
#include "io/volumes.h"

namespace cudafilters::io {
namespace {

bool IsImage(const std::string& path) {
  const PointFormat format = PointFormatOf(path);
  if (format != PointFormat::None && format != PointFormat::Surface) {  // A .vtk file may be either.
    return false;
  }
  std::string opening(1024, ' ');
  std::ifstream(path, std::ios::binary).read(opening.data(), static_cast<std::streamsize>(opening.size()));
  return (format == PointFormat::None && opening.find('\0') != std::string::npos) || NamesImage(path);
}

Image ToRows(const std::vector<double>& values, std::size_t dimension, const std::string& name) {
  Geometry geometry;
  geometry.size[0] = static_cast<std::int64_t>(values.size() / dimension);
  Image image(geometry, PixelType::Float64, {static_cast<int>(dimension)});
  std::memcpy(image.data(), values.data(), image.size());
  image.name = name;
  return image;
}

template <class Value>
std::size_t PlaceOf(const Value& value, const std::vector<Value>& list) {
  return std::find(list.begin(), list.end(), value) - list.begin();
}

SampleFile FromPoints(const PointList& set) {
  std::vector<double> values;
  for (const Vec3& point : set.points) {
    values.insert(values.end(), point.entries.begin(), point.entries.begin() + set.dimension);
  }
  std::vector<std::string> headings{"x (mm)", "y (mm)", "z (mm)"};
  headings.resize(set.dimension);
  return {ToRows(values, set.dimension, set.name), false, headings, FindAxes(headings)};
}

}  // namespace

SampleFile ReadSamples(const std::string& path, const std::string& role) {
  const std::string subject = role + " '" + path + "'";
  if (IsImage(path)) {
    Image image = ReadWholeImage(path, role);
    return {image.layout.Volumes() > 1 ? WithVolumesAsComponents(image) : std::move(image), true};
  }
  RequireReadable(path, subject);
  if (const PointFormat format = PointFormatOf(path); format != PointFormat::Columns && format != PointFormat::None) {
    return FromPoints(ReadPoints(path, role));
  }
  const TextTable table(path, subject);
  Cells headings;
  const std::vector<std::size_t> columns = table.NumberColumns();
  for (std::size_t i = 0; i < columns.size() && !table.header.empty(); ++i) {
    headings.push_back(table.header[columns[i]]);
  }
  const Cells plain = PlainHeadings(headings);
  if (std::count(plain.begin(), plain.end(), "defined") == 1 && plain.size() > 3 && plain[2] == "s") {
    return FromPoints(ReadPoints(path, role));  // Slicer's table of control points, whose other numbers are flags.
  }
  if (columns.empty()) {
    throw InputError(subject + " has no column of numbers but the rows' names; give a column for each dimension.");
  }
  return {ToRows(table.Numbers(columns), columns.size(), path), false, headings, FindAxes(headings, table.comments)};
}

void MatchDimensions(SampleFile& query, const SampleFile& reference) {
  const Cells wanted = PlainHeadings(reference.headings);
  const Cells present = PlainHeadings(query.headings);
  const Axes& wantedAxes = reference.axes;
  const Axes& presentAxes = query.axes;
  std::vector<std::size_t> order;
  std::vector<double> factors;
  std::string absent;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const std::size_t axis = PlaceOf(i, wantedAxes.columns);
    const bool isAxis = axis < std::min(wantedAxes.columns.size(), presentAxes.columns.size());
    const bool named = std::count(present.begin(), present.end(), wanted[i]) == 1;
    if (!named && !isAxis) {
      absent = wanted[i];
      continue;
    }
    const std::size_t column = order.emplace_back(named ? PlaceOf(wanted[i], present) : presentAxes.columns[axis]);
    const bool flipped =
        isAxis && axis < 2 && column == presentAxes.columns[axis] && wantedAxes.frame != presentAxes.frame;
    const std::optional<double> from = LengthOfHeading(query.headings[column]);
    const std::optional<double> to = LengthOfHeading(reference.headings[i]);
    factors.push_back((flipped ? -1 : 1) * (from && to ? *from / *to : 1));
  }
  // Headers with no name in common, or with repeated ones, say nothing about the order.
  if (!order.empty() && std::set(wanted.begin(), wanted.end()).size() == wanted.size()) {
    if (order.size() < wanted.size()) {
      throw InputError(Concat("The query '", query.image.name, "' has no one column of numbers called '", absent,
                              "', as '", reference.image.name, "' has; give both the same headings."));
    }
    const auto* rows = static_cast<const double*>(query.image.view().pixels.data);
    std::vector<double> values;
    for (std::int64_t row = 0; row < query.image.geometry.Voxels(); ++row) {
      for (std::size_t i = 0; i < order.size(); ++i) {
        values.push_back(factors[i] * rows[row * present.size() + order[i]]);
      }
    }
    query = {ToRows(values, order.size(), query.image.name), false, reference.headings, reference.axes};
  }
  if (query.image.layout.components != reference.image.layout.components) {
    throw InputError(Concat("The query '", query.image.name, "' has ", query.image.layout.components,
                            " dimensions, but the reference '", reference.image.name, "' has ",
                            reference.image.layout.components, "; give both the same columns or channels."));
  }
}

}  // namespace cudafilters::io
