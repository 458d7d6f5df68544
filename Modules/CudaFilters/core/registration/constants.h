#pragma once

#include "core/deformable/flow.h"
#include "core/deformable/search.h"
#include "core/deformable/spline.h"
#include "core/linear/constants.h"

namespace cudafilters {

/// The weights of the measures go evenly from those for unlike contrasts to those for like ones, as the likeness rises.
struct WeighingConstants {
  double across = 45;    ///< The likeness is measured on the level that has as many voxels as a cube of this side.
  double unlike = 0.62;  ///< The likeness up to which contrasts are wholly unlike,
  double like = 0.94;    ///< and from which they are wholly alike.
  double likeDescriptors = 0.3;  ///< Beside local correlation, which weighs 1.
  double unlikeDescriptors = 0.7;
  double unlikeGradients = 1.4;
  double unlikeFreedom = 0.45;  ///< Much of what seems to match across contrasts does not.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("across", across);
    visit("unlike", unlike);
    visit("like", like);
    visit("like_descriptors", likeDescriptors);
    visit("unlike_descriptors", unlikeDescriptors);
    visit("unlike_gradients", unlikeGradients);
    visit("unlike_freedom", unlikeFreedom);
  }
};

/// The constants of every stage. Users never set them; a benchmark does, to weigh one value against another.
struct EngineConstants {
  LinearConstants linear;
  SearchConstants search;
  WeighingConstants weighing;
  TrendConstants trend;
  FlowConstants flow;
  SplineConstants spline;

  /// Sets the constant called `name`, as in "flow.step". Throws `InputError` if there is none.
  void Set(const std::string& name, double value);
};

}  // namespace cudafilters
