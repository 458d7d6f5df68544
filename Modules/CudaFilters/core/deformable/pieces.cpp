#include "core/deformable/pieces.h"

namespace cudafilters {
namespace {

constexpr std::int64_t kMargin = PieceShare::kMargin;

// How many pieces lie along each axis. The longest side is cut first.
Index3 CountPieces(const Index3& size, double mostVoxels) {
  Index3 counts{1, 1, 1};
  Index3 cores = size;
  const auto voxels = [&] {
    double product = 1;
    for (int axis = 0; axis < 3; ++axis) {
      product *= static_cast<double>(cores[axis] + 1 + kMargin * std::min<std::int64_t>(counts[axis] - 1, 2));
    }
    return product;
  };
  while (voxels() > mostVoxels) {
    const auto axis = std::max_element(cores.begin(), cores.end()) - cores.begin();
    if (size[axis] / (counts[axis] + 1) <= kMargin) {
      break;
    }
    cores[axis] = size[axis] / ++counts[axis];
  }
  return counts;
}

}  // namespace

std::vector<Piece> CutIntoPieces(const Geometry& grid, double mostVoxels) {
  const Index3 counts =
      static_cast<double>(grid.Voxels()) > mostVoxels ? CountPieces(grid.size, mostVoxels) : Index3{1, 1, 1};
  std::vector<Piece> pieces;
  for (std::int64_t number = 0; number < Product(counts); ++number) {
    const Index3 place = IndexAt(number, counts);
    Index3 first{};
    Geometry part = grid;
    for (int axis = 0; axis < 3; ++axis) {
      const auto cut = [&](std::int64_t index) { return index * grid.size[axis] / counts[axis]; };
      first[axis] = std::max<std::int64_t>(cut(place[axis]) - kMargin, 0);
      part.size[axis] = std::min(cut(place[axis] + 1) + kMargin, grid.size[axis]) - first[axis];
    }
    part.origin = grid.IndexToPhysical()(ToVec3(first));
    part.start = {};
    pieces.push_back({part, {ToInt3(first), ToInt3(part.size), ToInt3(grid.size)}});
  }
  return pieces;
}

}  // namespace cudafilters
