#include "core/registration/constants.h"

namespace cudafilters {

void EngineConstants::Set(const std::string& name, double value) {
  bool found = false;
  const auto setIn = [&](const char* stage, auto& constants) {
    constants.VisitAll([&](const char* own, double& constant) {
      if (name == Concat(stage, ".", own)) {
        constant = value;
        found = true;
      }
    });
  };
  setIn("linear", linear);
  setIn("search", search);
  setIn("contest", contest);
  setIn("weighing", weighing);
  setIn("trend", trend);
  setIn("flow", flow);
  setIn("spline", spline);
  setIn("guide", guide);
  setIn("look", look);
  setIn("bound", bound);
  setIn("linear_bound", linearBound);
  if (!found) {
    throw InputError(Concat("There is no constant '", name, "'; name one as in flow.step."));
  }
}

}  // namespace cudafilters
