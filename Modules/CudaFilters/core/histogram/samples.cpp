#include "core/histogram/samples.h"

#include <numeric>

#include "core/base/launch.h"
#include "core/histogram/samples_kernels.h"

namespace cudafilters {

Samples::Samples(const Executor& executor, const Volume& volume, const SampleLattice& lattice,
                 const Affine& indexToFrame) {
  const std::int64_t runs = DivideUp(Product(lattice.cells), SampleRun::kLength);
  Buffer<std::uint8_t> counts(executor, runs);
  SampleRun visit{volume.voxels.data(), volume.geometry.size, lattice, indexToFrame, counts.data()};
  ForEach(executor, runs, visit);

  const std::vector<std::uint8_t> perRun = counts.ToVector();
  std::vector<std::int64_t> starts(runs);
  std::exclusive_scan(perRun.begin(), perRun.end(), starts.begin(), std::int64_t{0});
  count_ = starts.back() + perRun.back();

  const Buffer<std::int64_t> offsets(executor, starts);
  arrays_ = Buffer<float>(executor, 4 * count_);
  visit.offsets = offsets.data();
  visit.output = Span(arrays_.data());
  ForEach(executor, runs, visit);
}

}  // namespace cudafilters
