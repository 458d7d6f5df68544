#include "core/histogram/tiled_voxels.h"

#include <algorithm>

namespace cudafilters {
namespace {

constexpr std::int64_t kFewestTileVoxels = 4096;

std::string SizeText(const Geometry& geometry) {
  const Index3& size = geometry.size;
  return Concat(size[0], " x ", size[1], geometry.dimension == 3 ? Concat(" x ", size[2]) : "");
}

// Whole slices if they fit in `voxels`, or else whole rows, or else part of a row.
Index3 TileWithin(const Index3& size, std::int64_t voxels) {
  Index3 tile{};
  for (int axis = 0; axis < 3; ++axis) {
    tile[axis] = std::clamp<std::int64_t>(voxels, 1, size[axis]);
    voxels /= size[axis];
  }
  return tile;
}

}  // namespace

TiledVoxels::TiledVoxels(const Executor& executor, const std::vector<ImageView>& images,
                         const std::optional<ImageView>& mask, std::size_t reservedBytes)
    : executor_(executor), images_(static_cast<int>(images.size())), views_(images), size_(images[0].geometry.size) {
  roles_ = images_ == 1 ? std::vector<std::string>{"The image"}
                        : std::vector<std::string>{"The first image", "The second image"};
  if (mask) {
    views_.push_back(*mask);
    roles_.emplace_back("The mask");
  }
  std::size_t uploadedPerVoxel = 0;
  for (std::size_t i = 0; i < views_.size(); ++i) {
    const ImageView& view = views_[i];
    const std::string subject = Describe(roles_[i], view);
    Validate(view.geometry, subject);
    if (view.pixels.components != 1) {
      throw InputError(Concat(subject, " has ", view.pixels.components, " components a voxel; give a scalar image."));
    }
    if (view.geometry.size != size_) {
      throw InputError(Concat(subject, " has ", SizeText(view.geometry), " voxels, but ",
                              Describe(LowerCase(roles_[0]), views_[0]), " has ", SizeText(views_[0].geometry),
                              "; resample one onto the other's grid."));
    }
    uploadedPerVoxel += view.location == Location::Host ? SizeOf(view.pixels.type) : 0;
  }
  std::int64_t voxels = std::min(Product(size_), kMostTileVoxels);
  while (uploadedPerVoxel > 0 && voxels > kFewestTileVoxels &&
         !Fits(executor, reservedBytes + voxels * uploadedPerVoxel)) {
    voxels /= 2;
  }
  tileSize_ = TileWithin(size_, voxels);
}

VoxelTile TiledVoxels::Load(const Index3& first) {
  VoxelTile tile;
  for (int axis = 0; axis < 3; ++axis) {
    tile.size[axis] = std::min(tileSize_[axis], size_[axis] - first[axis]);
  }
  if (residentFirst_ != first) {
    resident_.clear();
    for (std::size_t i = 0; i < views_.size(); ++i) {
      resident_.emplace_back(executor_, Crop(views_[i], first, tile.size), roles_[i]);
    }
    residentFirst_ = first;
  }
  tile.images = images_;
  for (int i = 0; i < static_cast<int>(resident_.size()); ++i) {
    (i < images_ ? tile.values[i] : tile.mask) = resident_[i].pixels();
  }
  return tile;
}

void TiledVoxels::ForEachTile(const std::string& stage, double from, double to,
                              const std::function<void(const VoxelTile&)>& visit) {
  const Index3 grid{DivideUp(size_[0], tileSize_[0]), DivideUp(size_[1], tileSize_[1]),
                    DivideUp(size_[2], tileSize_[2])};
  for (std::int64_t i = 0; i < Product(grid); ++i) {
    executor_.Progress(from + (to - from) * static_cast<double>(i) / static_cast<double>(Product(grid)), stage);
    const Index3 at = IndexAt(i, grid);
    visit(Load({at[0] * tileSize_[0], at[1] * tileSize_[1], at[2] * tileSize_[2]}));
  }
}

}  // namespace cudafilters
