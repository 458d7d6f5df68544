#include "core/base/names.h"
#include "io/point_formats.h"

namespace cudafilters::io {
namespace {

struct ElastixFile {};

constexpr Dialect kElastixWords{' '};

void RefuseOtherPointFiles(const std::vector<Record>& records, const std::string& subject) {
  const std::string& first = records[0].text;
  if (first.find("InputIndex") != std::string::npos && first.find("OutputPoint") != std::string::npos) {
    throw InputError(subject + " is transformix's output, which has several sets of coordinates; copy those of " +
                     "OutputPoint into the columns x, y and z of a .csv file.");
  }
  if (first.rfind("MNI Tag Point File", 0) == 0) {
    throw InputError(subject + " is an MNI tag file, whose points are in RAS; copy one volume's points into the " +
                     "columns r, a and s of a .csv file.");
  }
  if (LowerCase(kElastixWords.Split(first)[0]) == "index" && kElastixWords.Split(first).size() == 1 &&
      records.size() > 2 && kElastixWords.Split(records[2].text).size() > 1) {
    throw InputError(subject + " is an elastix file of voxel indices, which mean nothing without their image; give " +
                     "millimetres, under the word 'point'.");
  }
}

}  // namespace

std::optional<PointList> ReadElastixPoints(const std::vector<Record>& records, const std::string& subject) {
  if (records.empty()) {
    return std::nullopt;
  }
  RefuseOtherPointFiles(records, subject);
  const std::optional<double> count = records.size() > 1 ? kElastixWords.Parse(records[1].text) : std::nullopt;
  if (LowerCase(std::string(Trimmed(records[0].text))) != "point" || !count) {
    return std::nullopt;
  }
  if (*count != static_cast<double>(records.size() - 2)) {
    throw InputError(Concat(subject, " is an elastix point file that announces ", *count, " points and holds ",
                            records.size() - 2, "; correct the count, or copy the file again if it was cut short."));
  }
  RefuseCutNumber(records, kElastixWords, subject);
  PointList set;
  for (auto record = records.begin() + 2; record != records.end(); ++record) {
    const Cells cells = kElastixWords.Split(record->text);
    set.dimension = set.points.empty() && cells.size() == 2 ? 2 : set.dimension;
    Vec3& point = set.points.emplace_back();
    for (int axis = 0; axis < set.dimension; ++axis) {
      const auto value =
          static_cast<int>(cells.size()) == set.dimension ? kElastixWords.Parse(cells[axis]) : std::nullopt;
      if (!value) {
        throw InputError(Concat(subject, " is an elastix point file without ", set.dimension, " numbers on line ",
                                record->line, "; give each point its coordinates, with blanks between."));
      }
      point[axis] = *value;
    }
  }
  set.rest = ElastixFile{};
  return set;
}

std::string ElastixHeader(const PointList& set) {
  return std::any_cast<ElastixFile>(&set.rest) != nullptr ? Concat("point\n", set.points.size(), "\n") : "";
}

}  // namespace cudafilters::io
