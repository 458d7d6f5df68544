#pragma once

#include "core/formats/decoders.h"

namespace cudafilters::formats {

/// Throws `Damage` unless the file holds all `values` of its header. Several of ITK's readers return from a short file
/// as if all were well, or first clear as much memory as it claims.
void RequireWhole(const std::string& path, const std::string& format, const ItkHeader& header, double values,
                  const Decoders& decoders);

}  // namespace cudafilters::formats
