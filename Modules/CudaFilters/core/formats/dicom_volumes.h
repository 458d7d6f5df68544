#pragma once

#include "core/formats/dicom_frames.h"

namespace cudafilters::formats::dicom {

/// The times and diffusion gradients of a series, from its frames at one position. What an image cannot hold of them
/// goes into `notes`, in sentences that `subject` opens.
Layout LayoutOf(const std::vector<Frame>& volumes, int components, const std::string& subject,
                std::vector<std::string>& notes);

}  // namespace cudafilters::formats::dicom
