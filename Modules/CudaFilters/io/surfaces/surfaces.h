#pragma once

#include <string>

#include "io/point_list.h"

namespace cudafilters::io {

/// PLY, STL, OBJ, VTK and VTP files. VTK is slow to load, so these functions are in a module of their own, which
/// exports one such table as `cudafilters_surface_formats`. `extension` is in lower case.
struct SurfaceFormats {
  PointList (*read)(const std::string& path, const std::string& extension, const std::string& subject);
  bool (*hasFaces)(const PointList& set);
  void (*write)(const PointList& set, const std::string& path, const std::string& extension);
};

}  // namespace cudafilters::io
