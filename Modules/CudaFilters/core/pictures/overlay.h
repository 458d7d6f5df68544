#pragma once

#include "core/pictures/picture.h"
#include "core/registration/registration.h"

namespace cudafilters {

/// The moving image's edges over the fixed image, before and after, in three planes through the fixed image's centre.
/// A single slice has one plane.
Picture DrawOverlay(const ImageView& fixed, const ImageView& moving, const RegistrationResult& result);

}  // namespace cudafilters
