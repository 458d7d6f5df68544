#pragma once

#include "core/registration/registration.h"
#include "core/registration/resident_pair.h"

namespace cudafilters {

/// The share of a deformable registration's progress that the linear stages take.
constexpr double kLinearShare = 0.2;

/// Fits the deformation that `result.transform` leaves over, and puts it in `result`. `pair` holds the main images, and
/// `region` is the part of the fixed grid that shows something.
void Deform(const Executor& executor, const ImagePair& images, const ResidentPair& pair, const Geometry& region,
            RegistrationResult& result);

}  // namespace cudafilters
