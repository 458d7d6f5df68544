#include "core/registration/settings.h"

namespace cudafilters {

void Validate(const RegistrationSettings& settings) {
  constexpr int kMostIterations = 10000;
  if (!IsInvertible(settings.initial)) {
    throw InputError("The initial transform is singular or not finite; give one that can be inverted.");
  }
  if (settings.iterations < 0 || settings.iterations > kMostIterations) {
    throw InputError(
        Concat("The number of iterations is ", settings.iterations, "; choose from 0 to ", kMostIterations, "."));
  }
  if (!(settings.smoothness >= kLeastSmoothness && settings.smoothness <= kMostSmoothness)) {
    throw InputError(Concat("The smoothness is ", settings.smoothness, "; choose from ", kLeastSmoothness, " to ",
                            kMostSmoothness, "."));
  }
  if (!Deforms(settings.transform) && settings.smoothness != RegistrationSettings{}.smoothness) {
    throw InputError(
        Concat("The smoothness has no effect on a ", settings.transform, " transform; choose bspline or deformable."));
  }
}

}  // namespace cudafilters
