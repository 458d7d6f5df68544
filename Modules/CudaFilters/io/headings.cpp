#include "io/headings.h"

#include "core/base/names.h"
#include "core/formats/text.h"

namespace cudafilters::io {
namespace {

using AxisNames = std::array<std::string_view, 3>;
constexpr AxisNames kXyz{"x", "y", "z"};
constexpr AxisNames kLps{"(l|left)", "(p|posterior)", "(s|superior)"};
constexpr AxisNames kRas{"(r|right)", "(a|anterior)", "(s|superior)"};

// For each axis in turn, the one column whose heading matches `pattern` with that axis in place of @.
std::vector<std::size_t> FindColumns(const Cells& plain, const std::string& pattern, const AxisNames& axes) {
  std::vector<std::size_t> columns;
  for (const std::string_view axis : axes) {
    const std::regex name(std::regex_replace(pattern, std::regex("@"), std::string(axis)));
    const auto matches = [&](const std::string& heading) { return std::regex_match(heading, name); };
    if (std::count_if(plain.begin(), plain.end(), matches) != 1) {
      break;
    }
    columns.push_back(std::find_if(plain.begin(), plain.end(), matches) - plain.begin());
  }
  return columns;
}

// "CentroidX" is "Centroid_X".
std::string WithAxisApart(const std::string& heading) {
  static const std::regex kJoined("([a-z])([XYZ])(?![A-Za-z])");
  return std::regex_replace(std::string(Trimmed(heading).substr(0, kLongestHeading)), kJoined, "$1_$2");
}

Cells AxisHeadings(Cells header) {
  std::transform(header.begin(), header.end(), header.begin(), WithAxisApart);
  return PlainHeadings(std::move(header));
}

// By the heading of a coordinate, and the comments. What only hints at RAS yields to any mention of LPS.
Frame FrameOf(const std::string& heading, Cells comments) {
  static const std::regex kStatesRas(
      R"(\s*#.*(coordinate.?system|space) *[=:] *ras\b.*|([^#]*[^a-z#])?ras([^a-z].*)?)");
  static const std::regex kHintsAtRas(
      R"((.*[^a-z])?(in (ras|mni)|(ras\+?|mni\d*|talairach) (coord\w*|space|frame))([^a-z].*)?|)"
      R"(\s*#.*space *[=:] *mni.*|([^#]*[^a-z#])?(mni|talairach)([^a-z].*)?)");
  static const std::regex kMentionsLps("(.*[^a-z])?lps([^a-z].*)?");
  comments.push_back(heading);
  const auto any = [&](const std::regex& pattern) {
    return std::any_of(comments.begin(), comments.end(),
                       [&](const std::string& text) { return Matches(text, pattern); });
  };
  return any(kStatesRas) || (any(kHintsAtRas) && !any(kMentionsLps)) ? Frame::Ras : Frame::Lps;
}

}  // namespace

bool Matches(const std::string& cell, const std::regex& pattern) {
  return cell.size() <= kLongestHeading && std::regex_match(LowerCase(cell), pattern);
}

std::optional<double> LengthOfWord(const std::string& word) {
  return word.empty() || LowerCase(word) == "in" ? std::nullopt : formats::Millimetres(word);
}

std::string PlainHeading(const std::string& heading) {
  static const std::regex kEnding(R"( *(\(.*\)|\[.*\])$|[ _/]+([^ _/()\[\]]+)$)");
  const std::string text = LowerCase(std::string(Trimmed(heading).substr(0, kLongestHeading)));
  std::smatch ending;
  const bool hasUnit = std::regex_search(text, ending, kEnding) && (ending[1].matched || LengthOfWord(ending[2]));
  return hasUnit ? ending.prefix() : text;
}

Cells PlainHeadings(Cells header) {
  std::transform(header.begin(), header.end(), header.begin(), PlainHeading);
  return header;
}

std::optional<double> LengthOfHeading(const std::string& heading) {
  static const std::regex kEnding(R"([ _/(\[]+([^ _/()\[\]]+) *([)\]])?$)");
  const std::string text = LowerCase(std::string(Trimmed(heading).substr(0, kLongestHeading)));
  std::smatch unit;
  if (!std::regex_search(text, unit, kEnding)) {
    return std::nullopt;
  }
  return unit[2].matched ? formats::Millimetres(unit[1]) : LengthOfWord(unit[1]);
}

Axes FindAxes(const Cells& header, const Cells& comments) {
  const char* const position = "(pos|position|points?|coord|coordinates?)[ _.]?@|@[-_ .]?(pos|coord).*";
  const char* const word = "(.*[ _.])?@([ _.].*)?";
  const Cells plain = AxisHeadings(header);
  const std::vector<std::size_t> normals = FindNormals(header);
  for (const auto& [pattern, names] : {std::pair("@", kXyz), std::pair("@", kLps), std::pair("@", kRas),
                                       std::pair(position, kXyz), std::pair("points[:_]@", AxisNames{"0", "1", "2"}),
                                       std::pair(word, kXyz), std::pair(word, kLps), std::pair(word, kRas)}) {
    const std::vector<std::size_t> columns = FindColumns(plain, pattern, names);
    if (columns.size() >= (names == kXyz ? 2U : 3U) && columns != normals) {
      return {columns, names == kRas   ? Frame::Ras
                       : names == kLps ? Frame::Lps
                                       : FrameOf(WithAxisApart(header[columns[0]]), comments)};
    }
  }
  return {{}, FrameOf("", comments)};
}

bool CountsVoxels(const std::string& heading) {
  static const std::regex kIndex(R"([ijk]|(axis|centroid)-\d|(.*[^a-z])?vox(els?)?([^a-z].*)?)");
  return Matches(WithAxisApart(heading), kIndex);
}

std::vector<std::size_t> FindNormals(const Cells& header) {
  std::vector<std::size_t> columns = FindColumns(AxisHeadings(header), "(n|normals?)[ _.]?@", kXyz);
  columns.resize(columns.size() == 3 ? 3 : 0);
  return columns;
}

}  // namespace cudafilters::io
