#include <memory>

#include "core/base/names.h"
#include "io/headings.h"
#include "io/point_formats.h"

namespace cudafilters::io {
namespace {

using Columns = std::vector<std::size_t>;

struct ColumnFile {
  TextTable table;
  Columns position{};
  Columns normal{};
  Frame frame = Frame::Lps;
  Vec3 units{{1, 1, 1}};  ///< The millimetres in each coordinate's unit.
};

// Without named axes, a first column of whole numbers may be a coordinate or may number the rows.
Columns GuessAxes(const TextTable& table) {
  Columns columns = table.NumberColumns();
  if (columns.size() < 2) {
    throw InputError(table.subject + " has fewer than two columns of numbers; give x and y, or x, y and z.");
  }
  if (columns.size() > 3) {
    const std::vector<double> first = table.Numbers({columns[0]});
    const bool whole = std::all_of(first.begin(), first.end(), [](double value) { return value == std::floor(value); });
    const auto jumps = [](double a, double b) { return b != a + 1; };
    const bool counts =
        whole && first.size() > 1 && std::adjacent_find(first.begin(), first.end(), jumps) == first.end();
    if (counts && (table.header.empty() || columns.size() == 4)) {
      columns.erase(columns.begin());
    } else if (whole || !table.header.empty()) {
      throw InputError(Concat(table.subject, " has ", columns.size(), " columns of numbers and does not say which are ",
                              "the coordinates; name them x, y and z, once each, in a header line."));
    }
    columns.resize(3);
  }
  return columns;
}

void FindColumns(ColumnFile& file) {
  const TextTable& table = file.table;
  const Axes axes = FindAxes(table.header, table.comments);
  file.normal = FindNormals(table.header);
  file.position = axes.columns.empty() ? GuessAxes(table) : axes.columns;
  file.frame = axes.frame;
  const auto countsVoxels = [&](std::size_t column) { return CountsVoxels(table.header[column]); };
  if (!table.header.empty() && std::all_of(file.position.begin(), file.position.end(), countsVoxels)) {
    throw InputError(Concat(table.subject, " holds voxel indices, by its heading '", table.header[file.position[0]],
                            "'; give physical points, under the headings x, y and z."));
  }
}

// Slicer's table of control points marks those that have no position yet.
void LeaveOutUnplaced(const TextTable& table, PointList& set) {
  const Cells plain = PlainHeadings(table.header);
  const auto flags = std::find(plain.begin(), plain.end(), "defined");
  for (std::size_t row = table.rows.size(); flags != plain.end() && row-- > 0;) {
    if (table.CellsOf(table.rows[row])[flags - plain.begin()] == "0") {
      const auto at = static_cast<std::ptrdiff_t>(row);
      const auto drop = [&](auto& list) {
        if (!list.empty()) {
          list.erase(list.begin() + at);
        }
      };
      drop(set.points);
      drop(set.normals);
      drop(set.labels);
      set.unplaced.insert(set.unplaced.begin(), at);
    }
  }
}

std::vector<Vec3> ReadVectors(const ColumnFile& file, const Columns& columns) {
  if (columns.empty()) {
    return {};
  }
  const std::vector<double> values = file.table.Numbers(columns);
  std::vector<Vec3> vectors(file.table.rows.size());
  for (std::size_t row = 0; row < vectors.size(); ++row) {
    std::copy_n(&values[row * columns.size()], columns.size(), vectors[row].entries.begin());
    vectors[row] = Flipped(vectors[row], file.frame);
  }
  return vectors;
}

std::string Rewrite(const PointList& set, const ColumnFile& file, const std::string& extension) {
  const TextTable& table = file.table;
  const Dialect dialect = extension == LowerCase(set.name.substr(std::min(set.name.rfind('.'), set.name.size())))
                              ? table.dialect
                              : DialectOf(extension);
  std::string text;
  for (const std::string& comment : table.comments) {
    text += comment + "\n";
  }
  const auto carry = [&](Cells cells) {
    for (std::string& cell : cells) {
      const bool respell = dialect.decimalComma != table.dialect.decimalComma && table.dialect.Parse(cell);
      cell = respell ? dialect.Spell(*table.dialect.Parse(cell)) : dialect.AsText(cell);
    }
    return cells;
  };
  if (!table.header.empty()) {
    text += (table.headerIsComment ? "# " : "") + dialect.Join(carry(table.header));
  }
  std::size_t point = 0;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    Cells cells = carry(table.CellsOf(table.rows[row]));
    if (!std::binary_search(set.unplaced.begin(), set.unplaced.end(), static_cast<std::int64_t>(row))) {
      for (std::size_t axis = 0; axis < file.position.size(); ++axis) {
        cells[file.position[axis]] =
            dialect.Spell(Flipped(set.points[point], file.frame).entries[axis] / file.units.entries[axis]);
      }
      for (std::size_t axis = 0; axis < file.normal.size(); ++axis) {
        cells[file.normal[axis]] = dialect.Spell(Flipped(set.normals[point], file.frame).entries[axis]);
      }
      ++point;
    }
    text += dialect.Join(cells);
  }
  return text;
}

}  // namespace

PointList ReadColumns(const std::string& path, const std::string& subject) {
  std::vector<Record> records = ReadRecords(path, subject);
  if (std::optional<PointList> set = ReadElastixPoints(records, subject)) {
    return std::move(*set);
  }
  ColumnFile file{{std::move(records), subject}};
  FindColumns(file);
  for (std::size_t axis = 0; axis < file.position.size() && !file.table.header.empty(); ++axis) {
    file.units.entries[axis] = LengthOfHeading(file.table.header[file.position[axis]]).value_or(1);
  }
  PointList set;
  set.dimension = static_cast<int>(file.position.size());
  set.points = ReadVectors(file, file.position);
  for (Vec3& point : set.points) {
    point = {{point[0] * file.units[0], point[1] * file.units[1], point[2] * file.units[2]}};
  }
  set.unit = file.units[0];
  set.normals = ReadVectors(file, file.normal);
  set.labels = file.table.Labels();
  LeaveOutUnplaced(file.table, set);
  set.rest = std::make_shared<const ColumnFile>(std::move(file));
  return set;
}

std::string ColumnsText(const PointList& set, const std::string& extension) {
  if (const auto* file = std::any_cast<std::shared_ptr<const ColumnFile>>(&set.rest)) {
    return Rewrite(set, **file, extension);
  }
  const Dialect dialect = DialectOf(extension);
  const bool labelled = !set.labels.empty();
  Cells cells{"x", "y", "z"};
  cells.resize(set.dimension);
  if (labelled) {
    cells.emplace_back("label");
  }
  std::string text =
      dialect.separator == ' ' && !labelled ? (extension == ".xyz" ? "" : ElastixHeader(set)) : dialect.Join(cells);
  for (std::size_t row = 0; row < set.points.size(); ++row) {
    for (int axis = 0; axis < set.dimension; ++axis) {
      cells[axis] = dialect.Spell(set.points[row][axis]);
    }
    if (labelled) {
      cells.back() = dialect.AsText(set.labels[row]);
    }
    text += dialect.Join(cells);
  }
  return text;
}

}  // namespace cudafilters::io
