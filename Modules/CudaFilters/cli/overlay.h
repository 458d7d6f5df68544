#pragma once

#include "cli/picture.h"
#include "core/registration/registration.h"

namespace cudafilters::cli {

/// The moving image's edges over the fixed image, before and after, in three planes through the fixed image's centre.
/// A single slice has one plane.
Picture DrawOverlay(const ImageView& fixed, const ImageView& moving, const RegistrationResult& result);

}  // namespace cudafilters::cli
