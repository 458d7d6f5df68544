#pragma once

#include <optional>

#include "core/formats/dicom_file.h"

namespace cudafilters::formats {

struct DicomFolder {
  std::filesystem::path folder;
  std::string choice;  ///< A series' modality, number, description or UID. It may be empty if there is only one.
};

/// What a path of the form FOLDER, FOLDER@CHOICE, FOLDER/DICOMDIR or FOLDER/DICOMDIR@CHOICE names. A path that exists
/// is never split.
std::optional<DicomFolder> AsDicomFolder(const std::string& path);

/// The files of the one series that is meant, from a folder and those within it. `subject` opens error messages.
std::vector<dicom::File> ChosenSeries(const DicomFolder& source, const std::string& subject, const Decoders& decoders);

}  // namespace cudafilters::formats
