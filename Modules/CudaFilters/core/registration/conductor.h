#pragma once

#include "core/registration/constants.h"
#include "core/registration/registration.h"

namespace cudafilters {

/// `Register`, with other constants than the engine's own.
RegistrationResult Register(const ImagePair& images, const RegistrationSettings& settings,
                            const std::optional<MutableImageView>& warped, const Context& context,
                            const EngineConstants& constants);

}  // namespace cudafilters
