#pragma once

#include "core/deformable/error_bound.h"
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

struct GuideConstants {
  double firstReach = 0.35;  ///< Of the landmarks before the search, in radii of the region,
  double lastReach = 0.12;   ///< and after each stage.
  double labels = 0.5;       ///< The weight of guiding labels, beside the scans' 1.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("first_reach", firstReach);
    visit("last_reach", lastReach);
    visit("labels", labels);
  }
};

/// Two levels: one that reaches far, and one that tells a small error.
inline SearchConstants SecondLookConstants() {
  SearchConstants constants;
  constants.levels = 2;
  constants.across = 24;
  constants.ratio = 2.1;
  return constants;
}

/// The constants of every stage. Users never set them; a benchmark does, to weigh one value against another.
struct EngineConstants {
  LinearConstants linear;
  SearchConstants search;
  WeighingConstants weighing;
  TrendConstants trend;
  FlowConstants flow;
  SplineConstants spline;
  GuideConstants guide;
  SearchConstants look = SecondLookConstants();
  BoundConstants bound{2, 1.5, 0.25, 2};
  /// A deformation is far nearer to the truth than a linear map, so there the trip is the error, and not a sign of it.
  BoundConstants linearBound{1.1, 0.3, 0.15, 0};

  /// Sets the constant called `name`, as in "flow.step". Throws `InputError` if there is none.
  void Set(const std::string& name, double value);
};

}  // namespace cudafilters
