#pragma once

#include <cstdlib>
#include <sstream>

#include "core/registration/conductor.h"

namespace cudafilters {

/// `Register`, with the constants in CUDAFILTERS_CONSTANTS, as in "flow.step 0.5 search.levels 3".
inline RegistrationResult RunEngine(const ImagePair& images,
                                    const RegistrationSettings& settings = {TransformModel::Deformable}) {
  const char* text = std::getenv("CUDAFILTERS_CONSTANTS");
  std::istringstream words(text != nullptr ? text : "");
  EngineConstants constants;
  double value = 0;
  for (std::string name; words >> name >> value;) {
    constants.Set(name, value);
  }
  return Register(images, settings, {}, {}, constants);
}

}  // namespace cudafilters
