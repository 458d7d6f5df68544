#include "core/convolution/tiles.h"

#include "core/base/launch.h"
#include "core/convolution/conversion.h"
#include "core/image/resident_image.h"
#include "core/image/slabs.h"

namespace cudafilters::convolution {
namespace {

// Below this a tile is all margin, and the allocation is left to fail with the bytes that it needs.
constexpr std::int64_t kShortestSide = 8;

template <class Data>
bool IsUsableAs(const BasicPixels<Data>& pixels, PixelType real) {
  return pixels.type == real && pixels.strides[0] == 1;
}

template <class Data>
BasicImageView<Data> ComponentOf(BasicImageView<Data> view, int component) {
  using Byte = std::conditional_t<std::is_const_v<Data>, const char, char>;
  view.pixels.data = static_cast<Byte*>(view.pixels.data) + component * SizeOf(view.pixels.type);
  view.pixels.components = 1;
  return view;
}

// Halves the tile until it fits. Slabs come first, since they cross the bus without being packed.
Index3 ChooseTile(const TiledJob& job, const std::function<bool(const Index3&)>& fits) {
  Index3 tile = job.output.geometry.size;
  bool fitting = fits(tile);
  for (const std::int64_t margins : {4, 0}) {
    for (int axis = 2; axis >= 0; --axis) {
      const std::int64_t shortest = std::max(kShortestSide, margins * job.kernelSize[axis]);
      while (!fitting && !job.wholeAxes[axis] && tile[axis] > shortest) {
        tile[axis] = DivideUp(tile[axis], 2);
        fitting = fits(tile);
      }
    }
  }
  return tile;
}

// The part of the input that a tile reads, and where the tile's window starts in it.
struct Reach {
  ImageView view;
  Index3 shift{};
  bool hasGap = false;  // The window wraps round a periodic axis without covering it.
};

Reach ReachOf(const TiledJob& job, const ImageView& input, const Geometry& tile) {
  const Index3 window = WindowOf(tile.size, job.kernelSize);
  Reach reach;
  Index3 first{};
  Index3 size = input.geometry.size;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t length = size[axis];
    const std::int64_t begin = tile.start[axis] - input.geometry.start[axis] - (job.kernelSize[axis] - 1) / 2;
    const std::int64_t end = begin + window[axis];
    if (job.boundaries[axis] == ConvolutionBoundary::Periodic && (begin < 0 || end > length)) {
      reach.hasGap = reach.hasGap || window[axis] < length;
    } else {
      // A mirror shows no voxel that the window does not also hold.
      first[axis] = std::max<std::int64_t>(begin, 0);
      size[axis] = std::min(end, length) - first[axis];
    }
    reach.shift[axis] = begin - first[axis];
  }
  reach.view = Crop(input, first, size);
  return reach;
}

template <class Real>
void FilterTile(const Executor& executor, const TiledJob& job, const ImageView& input, const MutableImageView& tile,
                const std::function<void(const Source<Real>&, const Block<Real>&)>& filter) {
  constexpr PixelType kReal = PixelTypeOf<Real>();
  const auto outside = static_cast<Real>(job.outside);
  Reach reach = ReachOf(job, input, tile.geometry);
  Buffer<Real> gathered;
  if (reach.hasGap) {
    Geometry window = tile.geometry;
    window.size = WindowOf(window.size, job.kernelSize);
    const auto gather = [&](const auto& on) {
      gathered = Buffer<Real>(on, window.Voxels());
      const Block<Real> to{gathered.data(), window.size, DenseStrides(window.size)};
      ForEachVoxel(
          on, window.size,
          LoadVoxel<Real>{reach.view.pixels, reach.view.geometry.size, to, reach.shift, job.boundaries, outside});
    };
    if (input.location == Location::Device && executor.backend() == Backend::Cuda) {
      gather(executor);
    } else {
      gather(executor.host());
    }
    reach = {ViewOf(gathered.data(), window, input.location)};
  }

  const ResidentImage stored(executor, reach.view, "The input image");
  const Index3& inSize = stored.geometry().size;
  Block<const Real> in{static_cast<const Real*>(stored.pixels().data), inSize, stored.pixels().strides};
  Buffer<Real> converted;
  if (!IsUsableAs(stored.pixels(), kReal)) {
    converted = Buffer<Real>(executor, Product(inSize));
    in = {converted.data(), inSize, DenseStrides(inSize)};
    ForEachVoxel(executor, inSize, LoadVoxel<Real>{stored.pixels(), inSize, {converted.data(), inSize, in.strides}});
  }
  const Source<Real> source{in, reach.shift, job.boundaries, outside};

  const ResidentOutput result(executor, tile, "The output image");
  const Index3& size = tile.geometry.size;
  if (IsUsableAs(result.pixels(), kReal)) {
    filter(source, {static_cast<Real*>(result.pixels().data), size, result.pixels().strides});
  } else {
    Buffer<Real> sums(executor, Product(size));
    const Block<Real> out{sums.data(), size, DenseStrides(size)};
    filter(source, out);
    ForEachVoxel(executor, size, StoreVoxel<Real>{out, result.pixels(), job.truncate && IsInteger(tile.pixels.type)});
  }
  result.Deliver();
}

template <class Real>
bool TryFilterInSlabs(const Executor& executor, const TiledJob& job, const ScratchBytes& scratch,
                      const std::function<void(const Source<Real>&, const Block<Real>&)>& filter) {
  const auto slicesRead = [&](const Geometry& slab) {
    const Geometry reach = ReachOf(job, job.input, slab).view.geometry;
    return reach.start[2] + reach.size[2] - job.input.geometry.start[2];
  };
  const auto fill = [&](const ImageView& input, const MutableImageView& slab, double done) {
    for (int component = 0; component < input.pixels.components; ++component) {
      FilterTile<Real>(executor, job, ComponentOf(input, component), ComponentOf(slab, component), filter);
    }
    executor.Progress(job.progress[0] + (job.progress[1] - job.progress[0]) * done, "convolve");
  };
  const auto scratchBytes = [&](const Index3& size) {
    return scratch(size) + (2 * Product(WindowOf(size, job.kernelSize)) + Product(size)) * sizeof(Real);
  };
  // All of the input is uploaded, which a part of the output may not need.
  const bool readsAll = ReachOf(job, job.input, job.output.geometry).view.geometry.size == job.input.geometry.size;
  return job.overlaps && readsAll && !job.wholeAxes[2] &&
         TryInSlabs(executor, {job.input, job.output, slicesRead, fill, job.kernelSize[2], scratchBytes});
}

}  // namespace

void CheckImages(const ImageView& input, const MutableImageView& output) {
  const std::string from = Describe("The input image", input);
  const std::string to = Describe("The output image", output);
  Validate(input.geometry, from);
  Validate(output.geometry, to);
  if (input.pixels.data == nullptr || output.pixels.data == nullptr) {
    throw InputError((input.pixels.data == nullptr ? from : to) + " has no pixel buffer; allocate it first.");
  }
  if (input.pixels.data == output.pixels.data) {
    throw InputError(to + " shares the input's pixels, and filtering cannot work in place; give it its own buffer.");
  }
  if (input.pixels.components != output.pixels.components) {
    throw InputError(Concat(to, " has ", output.pixels.components, " components and the input has ",
                            input.pixels.components, "; give both the same number."));
  }
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t first = output.geometry.start[axis] - input.geometry.start[axis];
    if (first < 0 || first + output.geometry.size[axis] > input.geometry.size[axis]) {
      throw InputError(Concat(to, " reaches outside the input along axis ", axis,
                              "; give it a start and a size within the input's."));
    }
  }
}

std::size_t StagingBytes(const Executor& executor, const TiledJob& job, const Index3& size, PixelType real) {
  const auto bytesPerVoxel = [&](const auto& view) {
    const bool crosses = view.location == Location::Host && executor.backend() == Backend::Cuda;
    const bool converted = view.pixels.type != real || (!crosses && view.pixels.strides[0] != 1);
    return (crosses ? SizeOf(view.pixels.type) : 0) + (converted ? SizeOf(real) : 0);
  };
  const bool mayGather = std::count(job.boundaries.begin(), job.boundaries.end(), ConvolutionBoundary::Periodic) > 0;
  return Product(WindowOf(size, job.kernelSize)) * std::max(bytesPerVoxel(job.input), mayGather ? SizeOf(real) : 0) +
         Product(size) * bytesPerVoxel(job.output);
}

template <class Real>
void ForEachTile(const Executor& executor, const TiledJob& job, const ScratchBytes& scratch,
                 const std::function<void(const Source<Real>&, const Block<Real>&)>& filter) {
  const auto [start, finish] = job.progress;
  executor.Progress(start, "convolve");
  if (TryFilterInSlabs(executor, job, scratch, filter)) {
    return;
  }
  const Index3& size = job.output.geometry.size;
  const auto bytes = [&](const Index3& extent) {
    return StagingBytes(executor, job, extent, PixelTypeOf<Real>()) + scratch(extent);
  };
  const Index3 tile = ChooseTile(job, [&](const Index3& candidate) {
    if (executor.backend() == Backend::Host) {
      return Product(candidate) <= job.mostHostVoxels;
    }
    // Asking the driver is slow, and pointless if no smaller tile would need less.
    return bytes(candidate) == bytes({1, 1, 1}) || Fits(executor, bytes(candidate));
  });
  const Index3 tiles{DivideUp(size[0], tile[0]), DivideUp(size[1], tile[1]), DivideUp(size[2], tile[2])};
  const int components = job.input.pixels.components;
  const std::int64_t steps = Product(tiles) * components;
  for (std::int64_t step = 0; step < steps; ++step) {
    Index3 first = IndexAt(step / components, tiles);
    Index3 extent{};
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] *= tile[axis];
      extent[axis] = std::min(tile[axis], size[axis] - first[axis]);
    }
    const auto component = static_cast<int>(step % components);
    FilterTile<Real>(executor, job, ComponentOf(job.input, component),
                     Crop(ComponentOf(job.output, component), first, extent), filter);
    executor.Progress(start + (finish - start) * static_cast<double>(step + 1) / steps, "convolve");
  }
}

template void ForEachTile(const Executor&, const TiledJob&, const ScratchBytes&,
                          const std::function<void(const Source<float>&, const Block<float>&)>&);
template void ForEachTile(const Executor&, const TiledJob&, const ScratchBytes&,
                          const std::function<void(const Source<double>&, const Block<double>&)>&);

}  // namespace cudafilters::convolution
