#pragma once

#include "core/formats/dicom_file.h"

namespace cudafilters::formats::dicom {

/// Stacks the frames of a series' files by their positions, each with its own scale. Repeated positions make a series
/// of volumes. What no regular grid can hold is refused; ITK's readers would misplace it with at most a warning.
Image Stack(const std::vector<File>& files, const std::string& subject, const Decoders& decoders);

}  // namespace cudafilters::formats::dicom
