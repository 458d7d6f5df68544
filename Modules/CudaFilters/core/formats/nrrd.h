#pragma once

#include "core/formats/image.h"

// What ITK leaves out when it reads and writes NRRD.

namespace cudafilters::formats {

/// Puts the grid that ITK read into millimetres, and a fourth axis into seconds. `header` is that of `StoredVoxels`.
void ApplyNrrdUnits(const Fields& header, Geometry& grid, Layout& layout, const std::string& subject);

/// The text of `kMeasurementFrame` for this header. Without one, its frame is its space.
std::string NrrdFrame(const Fields& header);

/// ITK writes `kMeasurementFrame` as a key of the user's own. This makes it the field of that name.
void DeclareNrrdFrame(const std::string& path);

}  // namespace cudafilters::formats
