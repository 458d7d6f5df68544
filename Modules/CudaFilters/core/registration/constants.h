#pragma once

#include "core/deformable/contest.h"
#include "core/deformable/error_bound.h"
#include "core/deformable/flow.h"
#include "core/deformable/landmarks.h"
#include "core/deformable/spline.h"
#include "core/linear/constants.h"

namespace cudafilters {

/// The weights of the measures go evenly from those for unlike contrasts to those for like ones, as the likeness rises.
struct WeighingConstants {
  double across = 45;    ///< The likeness is measured on the level that has as many voxels as a cube of this side.
  double unlike = 0.58;  ///< The likeness up to which contrasts are wholly unlike,
  double like = 0.95;    ///< and from which they are wholly alike.
  double likeDescriptors = 1.7;   ///< Beside local correlation, which weighs 1.
  double sameDescriptors = 0.27;  ///< That falls to this at a likeness of 1, where correlation needs no help.
  double unlikeDescriptors = 1.2;
  double unlikeGradients = 1.3;
  double unlikeFreedom = 0.28;  ///< Much of what seems to match across contrasts does not.
  double planePenalty = 4.5;    ///< The search's penalty in a plane, over that in a volume.
  double enoughInPlane = 0.75;  ///< A plane that agrees less after the search is trusted less, in proportion.
  double leastInPlane = 0.5;    ///< One that agrees less leaves the finer levels of the search to chance.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("across", across);
    visit("unlike", unlike);
    visit("like", like);
    visit("like_descriptors", likeDescriptors);
    visit("same_descriptors", sameDescriptors);
    visit("unlike_descriptors", unlikeDescriptors);
    visit("unlike_gradients", unlikeGradients);
    visit("unlike_freedom", unlikeFreedom);
    visit("plane_penalty", planePenalty);
    visit("enough_in_plane", enoughInPlane);
    visit("least_in_plane", leastInPlane);
  }
};

/// Two levels: one that reaches far, and one that tells a small error. It is stiffer than the first search, so
/// that it differs only where the images insist.
inline SearchConstants SecondLookConstants() {
  SearchConstants constants;
  constants.levels = 2;
  constants.across = 24;
  constants.ratio = 2.1;
  constants.penalty = 0.1;
  constants.easing = 1;
  constants.softness = 0.2;
  constants.variance = 0.7;
  return constants;
}

/// The constants of every stage. Users never set them; a benchmark does, to weigh one value against another.
struct EngineConstants {
  LinearConstants linear;
  SearchConstants search;
  ContestConstants contest;
  WeighingConstants weighing;
  TrendConstants trend;
  FlowConstants flow;
  SplineConstants spline;
  GuideConstants guide;
  SearchConstants look = SecondLookConstants();
  BoundConstants bound{1.8, 0, 1.8, 0.5, 0.5, 1};
  /// A deformation is far nearer to the truth than a linear map, so there the trip is the error, and not a sign of it.
  BoundConstants linearBound{1, 0.5, 0, 0.1, 0, 1.6};

  /// Sets the constant called `name`, as in "flow.step". Throws `InputError` if there is none.
  void Set(const std::string& name, double value);
};

}  // namespace cudafilters
