#pragma once

#include "io/point_list.h"
#include "io/text_table.h"

// The text formats behind point_file.h. `subject` opens error messages.

namespace cudafilters::io {

PointList ReadColumns(const std::string& path, const std::string& subject);
std::string ColumnsText(const PointList& set, const std::string& extension);

/// The word "point", a count and the rows, or nothing for another kind of file. Other programs' lists, which would pass
/// for columns, are refused by name.
std::optional<PointList> ReadElastixPoints(const std::vector<Record>& records, const std::string& subject);
/// What goes before the rows of a set that came from such a file, and otherwise nothing.
std::string ElastixHeader(const PointList& set);

PointList ReadFcsv(const std::string& path, const std::string& subject);
std::string FcsvText(const PointList& set);

PointList ReadMarkups(const std::string& path, const std::string& subject);
std::string MarkupsText(const PointList& set);

}  // namespace cudafilters::io
