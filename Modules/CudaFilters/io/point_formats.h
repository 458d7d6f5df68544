#pragma once

#include "io/point_list.h"
#include "io/text_table.h"

// The text formats behind point_file.h. `subject` opens error messages.

namespace cudafilters::io {

PointList ReadColumns(const std::string& path, const std::string& subject);
std::string ColumnsText(const PointList& set, const std::string& extension);

PointList ReadFcsv(const std::string& path, const std::string& subject);
std::string FcsvText(const PointList& set);

PointList ReadMarkups(const std::string& path, const std::string& subject);
std::string MarkupsText(const PointList& set);

}  // namespace cudafilters::io
