#pragma once

#include <optional>

#include "core/image/image_view.h"

namespace cudafilters {

/// A further pair of images, each in the physical space of its counterpart in the main pair, and under its mask.
struct Channel {
  ImageView fixed;
  ImageView moving;
  double weight = 1;  ///< The main pair has 1.
};

/// One place of the anatomy, in the physical space of each image.
struct Landmark {
  Vec3 fixed;
  Vec3 moving;
  std::string name{};  ///< Optional. Without one, messages count from 1.
};

/// Two images of one dimension. A mask may have any grid; non-zero is inside. NaN and infinite voxels are left out.
struct ImagePair {
  ImageView fixed;
  ImageView moving;
  std::optional<ImageView> fixedMask{};
  std::optional<ImageView> movingMask{};
  std::vector<Channel> channels{};       ///< For the stage that deforms. The linear ones use only the main pair.
  std::vector<Landmark> landmarks{};     ///< They steer every stage. One that disagrees with the rest is passed over.
  std::optional<Channel> guideLabels{};  ///< Two label maps, on any grids. The labels that both have steer every stage.
};

}  // namespace cudafilters
