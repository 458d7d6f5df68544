#pragma once

#include "core/base/executor.h"
#include "core/registration/registration.h"

namespace cudafilters {

constexpr std::size_t kMostChannels = 8;  ///< With the main pair.

/// Throws `InputError` for a channel that cannot be used.
void ValidateChannels(const ImagePair& images, const RegistrationSettings& settings);

/// The most device memory that a registration with a deformation needs, which is when the fixed image has no empty
/// margins.
std::size_t DeformationBytes(const ImagePair& images, const RegistrationSettings& settings);

/// Throws `OutOfDeviceMemory`, with a way to fit, unless that much is free.
void RequireRoomToDeform(const Executor& executor, const ImagePair& images, const RegistrationSettings& settings);

}  // namespace cudafilters
