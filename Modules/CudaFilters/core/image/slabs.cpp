#include "core/image/slabs.h"

#include "core/image/dense.h"
#include "core/memory/buffer.h"
#include "core/memory/relay.h"

namespace cudafilters {
namespace {

template <class To, class Data>
BasicImageView<To> OnDeviceAt(To* data, BasicImageView<Data> view) {
  view.pixels = DenseAt<To>(data, view);
  view.location = Location::Device;
  return view;
}

}  // namespace

bool TryInSlabs(const Executor& executor, const SlabJob& job) {
  constexpr std::int64_t kSlabBytes = 4 << 20;
  constexpr std::int64_t kMostSlabs = 32;
  const auto canCross = [](const auto& view) { return view.location == Location::Host && IsDense(view); };
  if (executor.backend() != Backend::Cuda || !canCross(job.input) || !canCross(job.output)) {
    return false;
  }
  const std::size_t inBytes = DenseBytes(job.input);
  const std::size_t outBytes = DenseBytes(job.output);
  const Index3& size = job.output.geometry.size;
  const std::int64_t wanted = std::clamp<std::int64_t>(static_cast<std::int64_t>(outBytes) / kSlabBytes, 1, kMostSlabs);
  const std::int64_t thickness = DivideUp(size[2], wanted * job.grain) * job.grain;
  if (thickness >= size[2] || !Fits(executor, inBytes + outBytes + job.scratchBytes({size[0], size[1], thickness}))) {
    return false;
  }

  Buffer<std::byte> uploaded(executor, inBytes);
  Buffer<std::byte> made(executor, outBytes);
  const ImageView input = OnDeviceAt<const void>(uploaded.data(), job.input);
  const MutableImageView output = OnDeviceAt<void>(made.data(), job.output);
  Relay relay{{uploaded.data(), job.input.pixels.data, inBytes}, {job.output.pixels.data, made.data(), outBytes}};
  std::vector<MutableImageView> slabs;
  for (std::int64_t first = 0; first < size[2]; first += thickness) {
    const std::int64_t end = std::min(first + thickness, size[2]);
    slabs.push_back(Crop(output, {0, 0, first}, {size[0], size[1], end - first}));
    relay.steps.push_back(
        {inBytes / input.geometry.size[2] * job.slicesRead(slabs.back().geometry), outBytes / size[2] * end});
  }
  relay.work = [&](std::size_t step) {
    job.fill(input, slabs[step], static_cast<double>(relay.steps[step].completes) / static_cast<double>(outBytes));
  };
  AdviseHugePages(job.output.pixels.data, outBytes);
  executor.Dispatch([&](const auto& on) {
    if constexpr (std::is_same_v<decltype(on), const Cuda&>) {
      RunRelay(on, relay);
    }
  });
  return true;
}

}  // namespace cudafilters
