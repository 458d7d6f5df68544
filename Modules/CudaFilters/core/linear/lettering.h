#pragma once

#include <vector>

#include "core/linear/alignment.h"

namespace cudafilters {

/// Text, a scale or a grid that is burnt into two pictures at the same place says that nothing moved. It shows as thin
/// white or black strokes of which most coincide, though the rest of the picture has moved. This gives a mask for both
/// that is 0 about their tone, or nothing. Pictures that have a mask are not looked at.
std::vector<std::uint8_t> FindLettering(const Executor& executor, const ImagePair& images, const ResidentPair& pair,
                                        const LinearPlan& plan);

/// The pictures under that mask.
ImagePair Under(const std::vector<std::uint8_t>& mask, ImagePair images);

}  // namespace cudafilters
