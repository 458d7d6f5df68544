#include <memory>
#include <nlohmann/json.hpp>

#include "core/base/names.h"
#include "core/formats/text.h"
#include "io/point_formats.h"

namespace cudafilters::io {
namespace {

using Json = nlohmann::ordered_json;

// Slicer numbered its frames before version 4.11. A third, 2 or IJK, counts voxels.
Frame ParseFrame(const std::string& name, const std::string& subject) {
  if (name == "0" || LowerCase(name) == "ras") {
    return Frame::Ras;
  }
  if (name == "1" || LowerCase(name) == "lps") {
    return Frame::Lps;
  }
  throw InputError(Concat(subject, " has the coordinate system '", name, "'; save it from Slicer in LPS or RAS."));
}

std::string LabelOf(const PointList& set, std::size_t point) {
  return set.labels.empty() ? Concat("F-", point + 1) : set.labels[point];
}

// Every version of the format has the coordinates in the second to fourth columns.
constexpr std::size_t kFirstAxis = 1;
// Slicer 5 appends each point's state to the columns that its header lists.
constexpr std::size_t kStateColumn = 14;

struct FcsvFile {
  std::string preamble;
  Frame frame = Frame::Ras;
  std::vector<Cells> rows;
};

bool IsPlaced(const Cells& cells) {
  return cells.size() <= kStateColumn || (cells[kStateColumn] != "0" && cells[kStateColumn] != "3");
}

FcsvFile NewFcsv(const PointList& set) {
  FcsvFile file{
      "# Markups fiducial file version = 4.11\n# CoordinateSystem = LPS\n"
      "# columns = id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID\n",
      Frame::Lps,
      {}};
  for (std::size_t i = 0; i < set.points.size(); ++i) {
    file.rows.push_back({Concat(i + 1), "", "", "", "0", "0", "0", "1", "1", "1", "0", LabelOf(set, i), "", ""});
  }
  return file;
}

Json NewMarkups(const PointList& set) {
  Json points = Json::array();
  for (std::size_t i = 0; i < set.points.size(); ++i) {
    points.push_back(
        {{"id", Concat(i + 1)}, {"label", LabelOf(set, i)}, {"position", {0, 0, 0}}, {"positionStatus", "defined"}});
  }
  const Json list{{"type", "Fiducial"}, {"coordinateSystem", "LPS"}, {"controlPoints", std::move(points)}};
  return {{"@schema",
           "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
           "markups-schema-v1.0.0.json#"},
          {"markups", Json::array({list})}};
}

// A unit is a word, or a code whose first entry is that word.
double UnitOfMarkup(const Json& markup, const std::string& subject) {
  const Json stated = markup.value("coordinateUnits", Json("mm"));
  const auto name = (stated.is_array() ? stated.at(0) : stated).get<std::string>();
  if (const std::optional<double> length = formats::Millimetres(name)) {
    return *length;
  }
  throw InputError(Concat(subject, " has the coordinate unit '", name, "'; save it in m, cm, mm, um or nm."));
}

// Calls `visit(point, frame, unit, placed)` for each control point of each markup.
template <class Visit>
void ForEachControlPoint(Json& document, const std::string& subject, const Visit& visit) {
  for (Json& markup : document.at("markups")) {
    if (const std::string type = markup.value("type", ""); type == "ROI" || type == "Plane") {
      throw InputError(
          Concat(subject, " holds a ", type, ", which its points do not define; save a point list, line or curve."));
    }
    const Frame frame = ParseFrame(markup.value("coordinateSystem", "LPS"), subject);
    if (!markup.contains("controlPoints")) {
      continue;
    }
    const double unit = UnitOfMarkup(markup, subject);
    for (Json& point : markup["controlPoints"]) {
      const std::string state = point.value("positionStatus", "defined");
      visit(point, frame, unit, point.contains("position") && state != "undefined" && state != "missing");
    }
  }
}

}  // namespace

PointList ReadFcsv(const std::string& path, const std::string& subject) {
  const Dialect dialect;
  FcsvFile file;
  PointList set;
  std::size_t labelColumn = 0;
  const std::vector<Record> records = ReadRecords(path, subject);
  RefuseCutNumber(records, dialect, subject);
  std::size_t width = 0;
  for (const Record& record : records) {
    if (record.text[0] == '#') {
      file.preamble += record.text + "\n";
      const std::size_t equals = record.text.find('=');
      const std::string key = LowerCase(std::string(Trimmed(record.text.substr(1, equals - 1))));
      const Cells values = dialect.Split(record.text.substr(equals + 1));
      if (key == "coordinatesystem") {
        file.frame = ParseFrame(values[0], subject);
      } else if (key == "columns") {
        labelColumn = std::find(values.begin(), values.end(), "label") - values.begin();
      }
      continue;
    }
    const Cells& cells = file.rows.emplace_back(dialect.Split(record.text));
    if (!record.ended && cells.size() < std::min(width, kStateColumn)) {
      RefuseUnendedLine(record.line, subject);
    }
    width = cells.size();
    if (!IsPlaced(cells)) {
      set.unplaced.push_back(static_cast<std::int64_t>(file.rows.size()) - 1);
      continue;
    }
    Vec3& point = set.points.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      const auto value = kFirstAxis + axis < cells.size() ? dialect.Parse(cells[kFirstAxis + axis]) : std::nullopt;
      if (!value || !std::isfinite(*value)) {
        throw InputError(Concat(subject, " has no finite number in column ", kFirstAxis + axis + 1, " of line ",
                                record.line, "; give a name, then x, y and z, with commas between."));
      }
      point[axis] = *value;
    }
    set.labels.push_back(labelColumn < cells.size() ? cells[labelColumn] : "");
  }
  for (Vec3& point : set.points) {
    point = Flipped(point, file.frame);
  }
  set.rest = std::move(file);
  return set;
}

std::string FcsvText(const PointList& set) {
  const Dialect dialect;
  const auto* kept = std::any_cast<FcsvFile>(&set.rest);
  FcsvFile file = kept != nullptr ? *kept : NewFcsv(set);
  std::string text = file.preamble;
  auto next = set.points.begin();
  for (Cells& cells : file.rows) {
    if (IsPlaced(cells)) {
      const Vec3 point = Flipped(*next++, file.frame);
      for (int axis = 0; axis < 3; ++axis) {
        cells[kFirstAxis + axis] = dialect.Spell(point[axis]);
      }
    }
    text += dialect.Join(cells);
  }
  return text;
}

PointList ReadMarkups(const std::string& path, const std::string& subject) {
  PointList set;
  try {
    Json document = Json::parse(formats::ReadTextFile(path, subject));
    ForEachControlPoint(document, subject, [&](const Json& point, Frame frame, double unit, bool placed) {
      if (placed) {
        set.unit = unit;
        set.points.push_back(unit * Flipped({point["position"].get<std::array<double, 3>>()}, frame));
        set.labels.push_back(point.value("label", ""));
      } else {
        set.unplaced.push_back(static_cast<std::int64_t>(set.points.size() + set.unplaced.size()));
      }
    });
    set.rest = std::make_shared<const Json>(std::move(document));
  } catch (const Json::exception& error) {
    const std::string cause = error.what();
    if (cause.find("unexpected end of input") != std::string::npos ||
        cause.find("missing closing") != std::string::npos) {
      throw InputError(subject + " is cut short; copy it again, or save it again from Slicer.");
    }
    throw InputError(Concat(subject, " is not a Slicer markups file (", cause.substr(cause.find("] ") + 2, 200),
                            "); save it from Slicer as .mrk.json."));
  }
  return set;
}

std::string MarkupsText(const PointList& set) {
  const auto* kept = std::any_cast<std::shared_ptr<const Json>>(&set.rest);
  Json document = kept != nullptr ? **kept : NewMarkups(set);
  auto next = set.points.begin();
  ForEachControlPoint(document, set.name, [&](Json& point, Frame frame, double unit, bool placed) {
    if (placed) {
      const Vec3 position = Flipped(*next++, frame);
      point["position"] = {position[0] / unit, position[1] / unit, position[2] / unit};
    }
  });
  try {
    return document.dump(2) + "\n";
  } catch (const Json::type_error&) {
    throw InputError("The labels in '" + set.name + "' are not in UTF-8, which markups need; save that file as UTF-8.");
  }
}

}  // namespace cudafilters::io
