#include "core/fusion/settling.h"

#include "core/base/launch.h"
#include "core/fusion/settling_kernels.h"

namespace cudafilters::fusion {

Buffer<Opinion> Settle(const Executor& executor, const Cells& cells, const Layout& box,
                       const Buffer<std::uint8_t>& grey, const Buffer<Opinion>& votes, std::size_t labels) {
  constexpr int kRounds = 5;
  constexpr int kSweeps = 2;  // Along each axis, so that opinions get round corners.
  // In cells.
  constexpr float kEdgeBlur = 0.53F;
  constexpr double kSpread = 230;  // How far opinions spread where the image is flat.
  constexpr double kLookStep = 2;
  constexpr double kNear = 1.2;  // The radius in which neighbours have a say.

  const Index3 size{box.size[0], box.size[1], box.size[2]};
  Buffer<float> edges(executor, votes.size());
  ForEachVoxel(executor, size,
               DrawEdges{box, cells.InVoxels(1), 0.5F / (kEdgeBlur * kEdgeBlur) * cells.PerSquareVoxel(), grey.data(),
                         edges.data()});
  Int3 faces{};
  for (int axis = 0; axis < 3; ++axis) {
    faces[axis] = size[axis] > 1 ? static_cast<int>(std::lround(Census::kUnit / cells.perVoxel[axis])) : 0;
  }
  const Int3 lookStep = cells.InVoxels(kLookStep, {1, 1, 1}, 1);
  Buffer<Census> censuses(executor, labels);
  Buffer<Portrait> portraits(executor, labels);
  Buffer<Opinion> spread(executor, votes.size());
  Buffer<Opinion> settled;
  const Opinion* before = votes.data();
  for (int round = 0; round < kRounds; ++round) {
    executor.ThrowIfCancelled();
    Buffer<Opinion> after(executor, votes.size());
    for (int pass = 0; pass < 3 * kSweeps; ++pass) {
      const int axis = pass % 3;
      ForEach(executor, Product(size) / size[axis],
              SpreadAlong{box.size, axis, static_cast<float>(cells.perVoxel[axis] / kSpread), edges.data(),
                          pass == 0 ? before : spread.data(), after.data(), spread.data()});
    }
    censuses.Zero();
    ForEachVoxel(executor, size,
                 TakeCensus{box, faces, grey.data(), votes.data(), spread.data(), before, censuses.data()});
    ForEach(executor, static_cast<std::int64_t>(labels), Portray{censuses.data(), portraits.data()});
    ForEachVoxel(executor, size,
                 Reconsider{box, cells.InVoxels(kLook, lookStep), lookStep, cells.InVoxels(kNear), grey.data(),
                            portraits.data(), votes.data(), spread.data(), before, after.data()});
    settled = std::move(after);
    before = settled.data();
  }
  return settled;
}

}  // namespace cudafilters::fusion
