#pragma once

#include <vector>

#include "core/similarity/resident_pair.h"

namespace cudafilters {

/// Text, a scale or a grid that is burnt into two pictures at the same place says that nothing moved. It shows as thin
/// white or black strokes of which most coincide. This gives a mask for both that is 0 about their tone, or nothing.
std::vector<std::uint8_t> MaskOfLettering(const ResidentPair& pair);

}  // namespace cudafilters
