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

/// Two images of one dimension. A mask may have any grid; non-zero is inside. NaN and infinite voxels are left out.
struct ImagePair {
  ImageView fixed;
  ImageView moving;
  std::optional<ImageView> fixedMask{};
  std::optional<ImageView> movingMask{};
  std::vector<Channel> channels{};  ///< For the stage that deforms. The linear ones use only the main pair.
};

}  // namespace cudafilters
