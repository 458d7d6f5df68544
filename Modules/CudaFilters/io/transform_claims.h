#pragma once

#include <string>

namespace cudafilters::io {

/// Throws `InputError` for an elastix or FSL transform, and for one of ITK's that lacks parameters or claims more of
/// them than the file holds. Any other file passes.
///
/// It has to run before ITK sees the file. ITK allocates and clears the claimed grid first, and reads a text file that
/// was cut short as the identity.
void CheckTransformFile(const std::string& path, const std::string& subject);

}  // namespace cudafilters::io
