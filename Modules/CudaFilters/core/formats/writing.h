#pragma once

#include "core/formats/image.h"

// What is decided before one of ITK's writers is given an image. nifti_file.h writes NIfTI.

namespace cudafilters::formats {

/// Throws `InputError` if the format that `path` names would lose part of the image, or could not be read again.
/// `typeOption` is how the user chooses another pixel type.
void RequireFormatHolds(const std::string& path, const ImageView& first, const Layout& layout,
                        const std::string& typeOption);

/// The fields that go into the header of such a file.
Fields FieldsToWrite(const std::string& path, const Layout& layout);

/// Completes what ITK has written there.
void FinishFile(const std::string& path, const Layout& layout);

/// Whether the volumes are to become a voxel's components first. Programs that read gradients from a NRRD file need
/// three axes in a named space, which ITK does not write for a 4D image.
bool StoresVolumesAsComponents(const std::string& path, const Layout& layout);

}  // namespace cudafilters::formats
