#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/histogram/counting.h"
#include "core/image/resident_image.h"

namespace cudafilters {

/// One or two images and perhaps a mask, checked and cut into tiles that the executor has room for. If one tile holds
/// them, they are uploaded only once, however many passes follow.
class TiledVoxels {
 public:
  /// Tiles leave `reservedBytes` of the device's memory free.
  TiledVoxels(const Executor& executor, const std::vector<ImageView>& images, const std::optional<ImageView>& mask,
              std::size_t reservedBytes);

  /// Calls `visit` with each tile, and reports progress between `from` and `to`.
  void ForEachTile(const std::string& stage, double from, double to,
                   const std::function<void(const VoxelTile&)>& visit);

 private:
  VoxelTile Load(const Index3& first);

  const Executor& executor_;
  int images_;
  std::vector<ImageView> views_;  ///< The images, and then the mask.
  std::vector<std::string> roles_;
  Index3 size_;
  Index3 tileSize_;
  std::vector<ResidentImage> resident_;
  std::optional<Index3> residentFirst_;
};

}  // namespace cudafilters
