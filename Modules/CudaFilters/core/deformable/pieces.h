#pragma once

#include "core/resampling/field.h"

// A grid that is too large to work on at once is cut into boxes, each with a margin that reaches into its neighbours.
// How it is cut depends on the grid alone, and never on the free memory.

namespace cudafilters {

/// The flow on this many voxels fills a card of 8 GB.
constexpr double kMostWholeVoxels = 6e7;

/// Where a piece lies in the whole, and its share of each voxel. At any voxel the shares of all pieces add up to 1.
struct PieceShare {
  /// In voxels. The flow carries a hundredth of a disturbance this far.
  static constexpr int kMargin = 24;
  /// The width about a cut over which one piece gives way to the next.
  static constexpr int kSeam = 8;

  Int3 first;
  Int3 size;
  Int3 wholeSize;

  CUDAFILTERS_HD Int3 InWhole(const Int3& voxel) const {
    return {first[0] + voxel[0], first[1] + voxel[1], first[2] + voxel[2]};
  }

  CUDAFILTERS_HD float Weight(const Int3& voxel) const {
    const auto rise = [](int fromFace) {
      return std::min(std::max(0.5F + (static_cast<float>(fromFace - kMargin) + 0.5F) / kSeam, 0.0F), 1.0F);
    };
    float weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      weight *= first[axis] > 0 ? rise(voxel[axis]) : 1;
      weight *= first[axis] + size[axis] < wholeSize[axis] ? rise(size[axis] - 1 - voxel[axis]) : 1;
    }
    return weight;
  }
};

struct Piece {
  Geometry grid;
  PieceShare share;
};

/// Pieces of at most `mostVoxels` each, or as near to that as their margins allow. A grid that has no more voxels than
/// that stays whole.
std::vector<Piece> CutIntoPieces(const Geometry& grid, double mostVoxels);

struct AddPiece {
  FieldView part;
  PieceShare piece;
  MutableFieldView whole;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 voxel = ToInt3(index);
    whole.Set(piece.InWhole(voxel), whole.At(piece.InWhole(voxel)) + piece.Weight(voxel) * part.At(voxel));
  }
};

struct PastePiece {
  FieldView part;
  PieceShare piece;
  MutableFieldView whole;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    whole.Set(piece.InWhole(ToInt3(voxel)), part.At(ToInt3(voxel)));
  }
};

}  // namespace cudafilters
