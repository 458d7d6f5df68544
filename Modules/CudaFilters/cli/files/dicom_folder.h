#pragma once

#include "cli/files/image.h"

namespace cudafilters::cli {

/// Stacks the one DICOM series in a folder by the slices' positions. A series that no regular grid can hold, through
/// gantry tilt or uneven steps, is refused. `subject` opens error messages.
Image ReadDicomFolder(const std::string& folder, const std::string& subject);

}  // namespace cudafilters::cli
