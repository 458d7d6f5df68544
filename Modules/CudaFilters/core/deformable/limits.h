#pragma once

#include "core/base/executor.h"
#include "core/registration/registration.h"

namespace cudafilters {

constexpr std::size_t kMostChannels = 8;  ///< With the main pair.
constexpr double kLeastSmoothness = 0.5;
constexpr double kMostSmoothness = 16;

/// Throws `InputError` for a smoothness or a channel that cannot be used.
void ValidateDeformation(const ImagePair& images, const RegistrationSettings& settings);

/// The moving image's grid with its spacing in the fixed image's units, to the nearest power of two.
Geometry InFixedUnits(Geometry moving, const Affine& linear);

/// The most device memory that a registration with a deformation needs, which is when the fixed image has no empty
/// margins.
std::size_t DeformationBytes(const ImagePair& images, const RegistrationSettings& settings);

/// Throws `OutOfDeviceMemory`, with a way to fit, unless that much is free.
void RequireRoomToDeform(const Executor& executor, const ImagePair& images, const RegistrationSettings& settings);

}  // namespace cudafilters
