#pragma once

#include <filesystem>
#include <optional>

#include "io/image.h"

namespace cudafilters::io {

struct DicomFolder {
  std::filesystem::path folder;
  std::string choice;  ///< A series' modality, number, description or UID. It may be empty if there is only one.
};

/// What a path of the form FOLDER, FOLDER@CHOICE, FOLDER/DICOMDIR or FOLDER/DICOMDIR@CHOICE names. A path that exists
/// is never split.
std::optional<DicomFolder> AsDicomFolder(const std::string& path);

/// Reads a series from a folder and those within it, and stacks it by the slices' positions. A series that no regular
/// grid can hold, through gantry tilt or uneven steps, is refused. `subject` opens error messages.
Image ReadDicomFolder(const DicomFolder& source, const std::string& subject);

}  // namespace cudafilters::io
