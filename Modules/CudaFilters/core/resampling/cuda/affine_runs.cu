#include <cuda_pipeline.h>

#include "core/base/cuda/runtime.cuh"
#include "core/memory/buffer.h"
#include "core/resampling/affine_runs.h"
#include "core/resampling/footprint.h"

// Each thread fills one run along the last axis, so that a warp stores to neighbouring voxels. Under a rotation each
// load of a warp touches many cache lines, so a block first copies what it reads into a box in shared memory, if that
// fits. Those copies keep the L2 cache busier than anything else, so the corners of the box are left out.

namespace cudafilters::resampling {
namespace {

constexpr int kSide = 16;
constexpr int kThreads = kSide * kSide;
constexpr int kChunk = 4;  // Floats in the widest copy.
constexpr float kChunkMiddle = (kChunk - 1) / 2.0F;
constexpr std::int64_t kMaxBlocks = 65535;

// A Hopper multiprocessor holds three boxes of the first size, or two of the second.
constexpr int kMostLinearBytes = 74 << 10;
constexpr int kMostCubicBytes = 100 << 10;

// The output's voxels that a block fills.
template <int kDimension, int kLength>
CUDAFILTERS_HD constexpr std::array<int, 3> BlockSpan() {
  return {kSide, kDimension == 2 ? kSide * kLength : kSide, kDimension == 2 ? 1 : kLength};
}

struct Run {
  Vec3 first;
  float* output;
  int count;  ///< At most 0 past the end of the output.
};

template <int kDimension, int kLength>
__device__ __forceinline__ Run RunOf(const AffineJob& job, uint3 firstBlock, uint3 thread) {
  constexpr std::array<int, 3> kSpan = BlockSpan<kDimension, kLength>();
  const unsigned x = blockIdx.x * kSpan[0] + thread.x;
  const unsigned y = (firstBlock.y + blockIdx.y) * kSpan[1] + thread.y * (kDimension == 2 ? kLength : 1);
  const unsigned z = (firstBlock.z + blockIdx.z) * kSpan[2];
  const std::int64_t left =
      x < job.size[0] && y < job.size[1] ? job.size[kDimension - 1] - (kDimension == 2 ? y : z) : 0;
  return {{{static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)}},
          job.output + Offset({x, y, z}, job.strides),
          left < kLength ? static_cast<int>(left) : kLength};
}

template <class Axis, int kDimension, int kLength>
__global__ void __launch_bounds__(kThreads)
    DirectKernel(const uint3 firstBlock, const AffineRuns<Axis, kDimension, kLength> runs, int* gaps) {
  const Run run = RunOf<kDimension, kLength>(runs.job, firstBlock, threadIdx);
  if (runs(run.first, run.output, run.count)) {
    *gaps = 1;
  }
}

// The input's voxels that a block reads. Every block's box has the same size.
struct Box {
  std::size_t Bytes() const { return sizeof(float) * std::max(strides[1] * size[1], strides[2] * size[2]); }

  Vec3 low;             ///< The least index, from that of the block's first voxel.
  Vec3 middle;          ///< The index of the block's middle, from the least.
  Footprint footprint;  ///< For the middles of chunks.
  std::array<int, 3> size;
  std::array<int, 3> strides;
  int places;    ///< Chunks in a slice.
  int teams;     ///< Groups of `places` threads, which take turns at the slices.
  bool aligned;  ///< Whether the input's rows can be copied in chunks.
};

// Exact for the small numbers of a box, and much cheaper than a division of integers.
__device__ __forceinline__ int Quotient(int dividend, int divisor) {
  return static_cast<int>(__fdividef(static_cast<float>(dividend) + 0.5F, static_cast<float>(divisor)));
}

// Past the input's edges the box holds what the interpolator would read there. `middle` is the block's, in the box.
template <class Axis>
__device__ __forceinline__ void Stage(const AffineJob& job, const Box& box, const std::array<int, 3>& low,
                                      const std::array<float, 3>& middle, bool inside, float* staged) {
  const auto onGrid = [&](int axis, int step) { return max(Axis::OnGrid(low[axis] + step, job.inputSize[axis]), 0); };
  const int chunks = box.size[0] / kChunk;
  for (int task = threadIdx.y * kSide + threadIdx.x; task < box.places * box.teams; task += kThreads) {
    const int team = Quotient(task, box.places);
    const int j = Quotient(task - team * box.places, chunks);
    const int i = (task - team * box.places - j * chunks) * kChunk;
    if (low[0] + i + kChunk <= -kReach<Axis> || low[0] + i >= job.inputSize[0] + kReach<Axis>) {
      continue;
    }
    const std::array<float, 2> range =
        box.footprint.RangeOfZ(static_cast<float>(i) + kChunkMiddle - middle[0], static_cast<float>(j) - middle[1]);
    const int first = __float2int_ru(range[0] + middle[2]);
    const int last = min(__float2int_rd(range[1] + middle[2]), box.size[2] - 1);
    // Every thread starts at its team's first slice, so that neighbours copy their parts of a row together.
    const auto copy = [&](int lane, const auto& nextSource, auto bytes) {
      float* to = staged + team * box.strides[2] + j * box.strides[1] + i + lane;
#pragma unroll 1
      for (int k = team; k <= last; k += box.teams, to += box.teams * box.strides[2]) {
        const float* const from = nextSource(k);
        if (k >= first) {
          __pipeline_memcpy_async(to, from, bytes);
        }
      }
    };
    const auto nearEdge = [&](int x) {
      const float* const line = job.input + (x + onGrid(1, j) * job.inputStrides[1]);
      return [&, line](int k) { return line + onGrid(2, k) * job.inputStrides[2]; };
    };
    constexpr std::integral_constant<std::size_t, kChunk * sizeof(float)> kWhole;
    if (box.aligned && inside) {
      const std::int64_t step = std::int64_t{box.teams} * job.inputStrides[2];
      const float* from = job.input + (low[0] + i + (low[1] + j) * job.inputStrides[1]) +
                          (std::int64_t{low[2] + team} * job.inputStrides[2] - step);
      copy(
          0, [&](int /*k*/) { return from += step; }, kWhole);
    } else if (box.aligned && low[0] + i >= 0 && low[0] + i + kChunk <= job.inputSize[0]) {
      copy(0, nearEdge(low[0] + i), kWhole);
    } else {
      for (int lane = 0; lane < kChunk; ++lane) {
        copy(lane, nearEdge(onGrid(0, i + lane)), std::integral_constant<std::size_t, sizeof(float)>{});
      }
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

template <class Axis, int kLength>
__global__ void __launch_bounds__(kThreads, 4)
    StagedKernel(const uint3 firstBlock, const AffineRuns<Axis, 3, kLength> runs, const Box box, int* gaps) {
  using Runs = AffineRuns<Axis, 3, kLength>;
  extern __shared__ float4 shared[];
  auto* const staged = reinterpret_cast<float*>(shared);
  const AffineJob& job = runs.job;
  const Vec3 least = job.IndexOf(RunOf<3, kLength>(job, firstBlock, {}).first) + box.low;
  std::array<int, 3> low;
  std::array<float, 3> middle;
  bool touches = true;
  bool inside = true;
  for (int axis = 0; axis < 3; ++axis) {
    low[axis] = (__double2int_rd(least[axis]) - Runs::kBefore) & (axis == 0 ? -kChunk : -1);
    middle[axis] = static_cast<float>(least[axis] + box.middle[axis] - low[axis]);
    touches &= low[axis] < job.inputSize[axis] && low[axis] + box.size[axis] > 0;
    inside &= low[axis] >= 0 && low[axis] + box.size[axis] <= job.inputSize[axis];
  }
  const Run run = RunOf<3, kLength>(job, firstBlock, threadIdx);
  if (touches) {
    Stage<Axis>(job, box, low, middle, inside, staged);
  } else if (!job.extrapolate) {
    for (int step = 0; step < run.count; ++step) {
      run.output[step * runs.stride] = job.fill;
    }
    return;
  }

  const Fixed3 index = ToFixed(job.IndexOf(run.first));
  const auto inBox = [&](const Fixed3& at) {
    return Fixed3{at[0] - low[0] * kFixedOne, at[1] - low[1] * kFixedOne, at[2] - low[2] * kFixedOne};
  };
  const auto interpolate = [&](const Fixed3& at) { return Runs::FromBox(staged, box.strides, at); };
  if (run.count == kLength && (inside || runs.IsInterior(index))
          ? runs.FillInside(inBox(index), run.output, interpolate)
          : runs.FillAnywhere(index, run.output, run.count, [&](const Fixed3& at) { return interpolate(inBox(at)); })) {
    *gaps = 1;
  }
}

template <int kDimension, int kLength, class Kernel, class... Arguments>
void LaunchOver(const Cuda& cuda, const Index3& size, Kernel kernel, std::size_t sharedBytes,
                const Arguments&... arguments) {
  constexpr std::array<int, 3> kSpan = BlockSpan<kDimension, kLength>();
  const Index3 blocks{DivideUp(size[0], kSpan[0]), DivideUp(size[1], kSpan[1]), DivideUp(size[2], kSpan[2])};
  for (unsigned z = 0; z < blocks[2]; z += kMaxBlocks) {
    for (unsigned y = 0; y < blocks[1]; y += kMaxBlocks) {
      const dim3 grid(blocks[0], std::min(kMaxBlocks, blocks[1] - y), std::min(kMaxBlocks, blocks[2] - z));
      Launch(cuda, kernel, grid, dim3(kSide, kSide), sharedBytes, uint3{0, y, z}, arguments...);
    }
  }
}

template <class Axis, int kDimension>
void FillDirectly(const Cuda& cuda, const AffineJob& job, int* gaps) {
  constexpr int kLength = 4;
  LaunchOver<kDimension, kLength>(cuda, job.size, DirectKernel<Axis, kDimension, kLength>, 0,
                                  AffineRuns<Axis, kDimension, kLength>(job, kDimension - 1), gaps);
}

// Sets the strides, and returns whether the box fits. A warp reads two rows, and crosses into other rows and slices on
// the way. It meets the fewest bank conflicts if a step in y moves it by half the banks, and one in z by none.
bool LayOut(Box& box, std::size_t mostBytes) {
  const auto inBank = [](int bank, int least) {
    return static_cast<int>(DivideUp(least + kWarpSize - bank, kWarpSize) - 1) * kWarpSize + bank;
  };
  const auto fits = [&](int row, int slice) {
    box.strides = {1, row, slice};
    return box.Bytes() <= mostBytes;
  };
  const auto [width, height, depth] = box.size;
  // Whichever of y and z needs less padding comes next after x.
  const int row = inBank(kSide, width);
  const int slice = inBank(0, width);
  return (row < slice ? fits(row, inBank(0, row * height)) : fits(inBank(kSide, slice * depth), slice)) ||
         fits(width, inBank(0, width * height));
}

// Returns false if the box takes more than `mostBytes`.
template <class Axis, int kLength>
bool TryStaged(const Cuda& cuda, const AffineJob& job, int mostBytes, int* gaps) {
  constexpr double kSlack = 1e-3;
  constexpr std::array<int, 3> kSpan = BlockSpan<3, kLength>();
  Box box{};
  for (int axis = 0; axis < 3; ++axis) {
    double extent = 2 * kSlack;
    box.low[axis] = -kSlack;
    for (int along = 0; along < 3; ++along) {
      const double reach = job.toIndex.linear[axis][along] * (kSpan[along] - 1);
      box.low[axis] += std::min(reach, 0.0);
      extent += std::abs(reach);
    }
    if (extent > 256) {
      return false;
    }
    box.middle[axis] = extent / 2;
    box.size[axis] = static_cast<int>(std::ceil(extent)) + Axis::kTaps;
  }
  box.size[0] = DivideUp(box.size[0] + kChunk - 1, kChunk) * kChunk;
  box.footprint = Footprint(job.toIndex.linear, kSpan, {{kReach<Axis> + kChunkMiddle, kReach<Axis>, kReach<Axis>}});
  box.places = box.size[0] / kChunk * box.size[1];
  box.teams = std::max(kThreads / box.places, 1);
  box.aligned = reinterpret_cast<std::uintptr_t>(job.input) % sizeof(float4) == 0 &&
                job.inputStrides[1] % kChunk == 0 && job.inputStrides[2] % kChunk == 0;
  const std::size_t limit = std::min(mostBytes, cuda.sharedBytesPerBlock);
  if (!LayOut(box, limit)) {
    return false;
  }
  const auto kernel = StagedKernel<Axis, kLength>;
  ReserveSharedMemory(kernel, limit);
  LaunchOver<3, kLength>(cuda, job.size, kernel, box.Bytes(), AffineRuns<Axis, 3, kLength>(job, 2), box, gaps);
  return true;
}

}  // namespace

bool SampleAffine(const Cuda& cuda, const AffineJob& job) {
  Buffer<int> gaps(cuda, 1);
  gaps.Zero();
  if (job.dimension == 2) {
    (job.cubic ? FillDirectly<CubicAxis, 2> : FillDirectly<LinearAxis, 2>)(cuda, job, gaps.data());
  } else if (job.cubic) {
    if (!TryStaged<CubicAxis, 8>(cuda, job, kMostCubicBytes, gaps.data())) {
      FillDirectly<CubicAxis, 3>(cuda, job, gaps.data());
    }
  } else if (!TryStaged<LinearAxis, 16>(cuda, job, kMostLinearBytes, gaps.data())) {
    FillDirectly<LinearAxis, 3>(cuda, job, gaps.data());
  }
  return gaps.ToVector()[0] != 0;
}

}  // namespace cudafilters::resampling
