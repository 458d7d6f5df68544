#pragma once

#include <string>

namespace cudafilters::io {

/// Whether `path` is a file that opens as DICOM does, with or without the preamble.
bool IsDicom(const std::string& path);

/// Throws `InputError` if `path` is a DICOM file that ends inside one of its elements. Any other file passes.
///
/// It has to run before GDCM sees the file: depending on its build, GDCM pads such a file or aborts the process.
void RefuseTruncatedDicom(const std::string& path);

}  // namespace cudafilters::io
