#pragma once

#include <string>

#include "io/point_list.h"

namespace cudafilters::io {

enum class PointFormat { None, Columns, Fcsv, Markups, Surface };

/// The format that a path's extension names.
PointFormat PointFormatOf(const std::string& path);

/// Reads at least one point, all finite. A file with an unknown extension is read as columns. Throws `InputError`.
PointList ReadPoints(const std::string& path, const std::string& role = "The point file");

/// Throws `InputError` unless the format that `path` names can hold `set`.
void RequireWritable(const PointList& set, const std::string& path);

/// Writes the format that the path's extension names. In the kind of file that `set` came from, its frame and
/// everything beside the points are kept. Any other kind gets LPS, and the labels if it can hold them.
void WritePoints(const PointList& set, const std::string& path);

/// The extension under which a copy of the point file `path` has its format, such as ".mrk.json".
std::string PointExtension(const std::string& path);

}  // namespace cudafilters::io
