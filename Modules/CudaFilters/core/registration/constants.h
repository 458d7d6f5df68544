#pragma once

#include "core/deformable/flow.h"
#include "core/deformable/spline.h"

namespace cudafilters {

/// The constants of every stage. Users never set them; a benchmark does, to weigh one value against another.
struct EngineConstants {
  FlowConstants flow;
  SplineConstants spline;

  /// Sets the constant called `name`, as in "flow.step". Throws `InputError` if there is none.
  void Set(const std::string& name, double value);
};

}  // namespace cudafilters
