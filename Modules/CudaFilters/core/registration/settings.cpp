#include "core/registration/settings.h"

namespace cudafilters {

void StartFrom(const TransformChain& start, RegistrationSettings& settings) {
  settings.initial = start.IsLinear() ? start.ToAffine() : Affine{};
  settings.initialWarp = start.IsLinear() ? std::nullopt : std::optional(start);
}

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
  if (settings.initialWarp && settings.iterations > 0 && !Deforms(settings.transform)) {
    throw InputError(Concat("The initial transform is not linear, so a ", settings.transform,
                            " one cannot go on from it; choose bspline or deformable, or 0 iterations to judge it."));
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
