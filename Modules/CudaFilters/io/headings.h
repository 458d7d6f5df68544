#pragma once

#include <regex>

#include "io/point_list.h"
#include "io/text_cells.h"

// What the headings of a table say about its columns.

namespace cudafilters::io {

/// No heading is longer, and std::regex recurses on each letter.
constexpr std::size_t kLongestHeading = 200;

/// Whether all of a cell matches, in lower case.
bool Matches(const std::string& cell, const std::regex& pattern);

/// The millimetres in a unit that stands outside brackets. There "in" is a word, as in "x_in" and "x_out".
std::optional<double> LengthOfWord(const std::string& word);

/// A heading in lower case, without its unit: "X (mm)" and "x_mm" are "x".
std::string PlainHeading(const std::string& heading);
Cells PlainHeadings(Cells header);

/// The millimetres in the unit that ends a heading, if a length does.
std::optional<double> LengthOfHeading(const std::string& heading);

struct Axes {
  std::vector<std::size_t> columns{};  ///< Two or three, or none.
  Frame frame = Frame::Lps;
};

/// The columns whose headings name the coordinates of a point. They, or the comments above them, give the frame.
Axes FindAxes(const Cells& header, const Cells& comments = {});

/// Whether it heads an index into an image, as `i` and `x_vox` do, or `axis-0` from napari and `centroid-0` from
/// scikit-image.
bool CountsVoxels(const std::string& heading);

/// The three that name those of its normal, or none.
std::vector<std::size_t> FindNormals(const Cells& header);

}  // namespace cudafilters::io
