#pragma once

#include "core/base/context.h"
#include "core/image/image_view.h"

namespace cudafilters {

/// Throws `InputError`, which ends with `cure`, if the values look like a scan's. A `segmentation` is declared as one.
void RequireLabelMap(const ImageView& map, bool segmentation, const std::string& cure, const Context& context);

/// Throws `InputError` unless more than `share` of the labelled voxels lie in `image`, or if the map has lost its
/// header. `role` names the image.
void RequireLabelsOn(const ImageView& image, const std::string& role, const ImageView& labels, double share,
                     const Context& context);

}  // namespace cudafilters
