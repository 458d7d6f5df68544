#pragma once

#include <string>

namespace cudafilters::io {

/// The checks of core/formats/transform_claims.h, for HDF5 files too. It has to run before ITK sees the file.
void CheckTransformFile(const std::string& path, const std::string& subject);

}  // namespace cudafilters::io
