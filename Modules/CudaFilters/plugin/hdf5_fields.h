#pragma once

#include <string>
#include <string_view>

namespace cudafilters::plugin {

/// In one of ITK's HDF5 transform files, overwrites the fixed parameters of the transform at `position`, and replaces
/// its parameters by `values` of the same type, compressed on all threads. False if HDF5 fails.
bool ReplaceParameters(const std::string& path, std::size_t position, const double* fixed, std::string_view values);

}  // namespace cudafilters::plugin
