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
  const auto requireUse = [&](const char* setting, bool changed) {
    if (changed && !Deforms(settings.transform)) {
      throw InputError(
          Concat(setting, " has no effect on a ", settings.transform, " transform; choose bspline or deformable."));
    }
  };
  requireUse("The smoothness", settings.smoothness != RegistrationSettings{}.smoothness);
  requireUse("The linear stage", settings.linear != RegistrationSettings{}.linear);
}

}  // namespace cudafilters
