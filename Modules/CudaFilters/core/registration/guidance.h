#pragma once

#include "core/registration/registration.h"

namespace cudafilters {

constexpr std::size_t kMostLandmarks = 2000;

/// The linear map that the guides give.
struct GuidedPose {
  /// Whether another map fits them so much worse that it cannot be the one that they mean.
  bool Rejects(const Affine& other) const;

  Affine transform;
  std::vector<Vec3> from;  ///< The guides that it rests on.
  std::vector<Vec3> to;
  double slack;  ///< By how much the images may add to their misfit.
};

/// The landmarks and label maps that steer a registration.
class Guidance {
 public:
  /// Throws `InputError` for guides that cannot be used. Both arguments have to outlive it.
  Guidance(const ImagePair& images, const Context& context);

  /// `start`, combined with the map of the model that brings the landmarks, or else the labels' centres, together.
  std::optional<GuidedPose> Pose(const Affine& start, TransformModel model) const;
  /// The labels that both maps have, each drawn in a grey of its own.
  std::optional<Channel> channel() const;
  /// Gives the result the landmarks' residuals, and a doubt if many are strays. `region` is the fixed image's content.
  void Report(const Geometry& region, RegistrationResult& result) const;

 private:
  const ImagePair& images_;
  const Context& context_;
  std::vector<Landmark> centres_;
  std::array<std::vector<std::uint8_t>, 2> drawn_;
};

/// Settings in which `initial` is the affine map nearest to `initialWarp` over the fixed image, and whose transform
/// deforms. Without such a start they stay as they are.
RegistrationSettings WithLinearStart(RegistrationSettings settings, const ImageView& fixed, const Context& context);

}  // namespace cudafilters
