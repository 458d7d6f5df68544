#include <cublas_v2.h>
#include <cusolverDn.h>

#include "core/base/cuda/launch.cuh"
#include "core/base/cuda/toolkit_library.cuh"
#include "core/mahalanobis/kernels.h"
#include "core/memory/buffer.h"

namespace cudafilters::mahalanobis {
namespace {

struct Cublas : ToolkitLibrary {
  Cublas() : ToolkitLibrary("cublas", CUBLAS_VER_MAJOR) {}

  using Handle = cublasHandle_t;
  CUDAFILTERS_IMPORT(create, cublasCreate_v2);
  CUDAFILTERS_IMPORT(setStream, cublasSetStream_v2);
  CUDAFILTERS_IMPORT(setWorkspace, cublasSetWorkspace_v2);
  CUDAFILTERS_IMPORT(multiply, cublasDgemm_v2);
  CUDAFILTERS_IMPORT(multiplyEach, cublasDgemmStridedBatched);
};

struct Cusolver : ToolkitLibrary {
  Cusolver() : ToolkitLibrary("cusolver", CUSOLVER_VER_MAJOR) {}

  using Handle = cusolverDnHandle_t;
  CUDAFILTERS_IMPORT(create, cusolverDnCreate);
  CUDAFILTERS_IMPORT(setStream, cusolverDnSetStream);
  CUDAFILTERS_IMPORT(workSize, cusolverDnDpotrf_bufferSize);
  CUDAFILTERS_IMPORT(factorize, cusolverDnDpotrf);
};

// A library and its one handle on a device.
template <class Library>
struct Session : Library {
  explicit Session(int /*device*/) {
    if (!this->loaded()) {
      throw BackendError(Concat("More than ", kFewDimensions, " dimensions need ", this->fileName(),
                                ", which cannot be loaded; put it on the library path, or choose the host back end."));
    }
    Require(this->create(&handle), "start");
  }

  template <class Status>
  void Require(Status status, const char* action) const {
    if (status != Status{}) {
      throw BackendError(Concat(this->fileName(), " failed to ", action, " (status ", static_cast<int>(status),
                                "); choose the host back end."));
    }
  }

  typename Library::Handle handle = nullptr;
  std::mutex mutex;
};

template <class Library, class Work>
void With(const Cuda& cuda, const Work& work) {
  auto& session = PerDevice<Session<Library>>(cuda.device);
  const std::lock_guard lock(session.mutex);
  session.Require(session.setStream(session.handle, StreamOf(cuda)), "take a stream");
  work(session);
}

template <class Library>
std::string LackOf() {
  const int device = CurrentDevice();
  try {
    PerDevice<Session<Library>>(device);
    return "";
  } catch (const BackendError&) {
    cudaGetLastError();
    return Library().fileName() + " cannot be loaded or started";
  }
}

// cuBLAS repeats its bits only if no other stream shares its workspace.
template <class Work>
void WithCublas(const Cuda& cuda, const Work& work) {
  constexpr std::size_t kWorkspaceBytes = 4 << 20;
  Buffer<std::byte> workspace(cuda, kWorkspaceBytes);
  With<Cublas>(cuda, [&](const auto& cublas) {
    cublas.Require(cublas.setWorkspace(cublas.handle, workspace.data(), workspace.size()), "take a workspace");
    cublas.Require(work(cublas), "multiply");
  });
}

constexpr double kOne = 1;
constexpr double kZero = 0;
constexpr double kMinusOne = -1;

struct AddRuns {
  template <class Team>
  __device__ void operator()(const Team& team, std::int64_t entry) const {
    double sum = 0;
    for (int run = team.rank; run < runs; run += team.size) {
      sum += partials[run * entries + entry];
    }
    if (sum = team.Sum(sum); team.rank == 0) {
      products[entry] += sum;
    }
  }

  const double* partials;
  std::int64_t entries;
  int runs;
  double* products;
};

struct FillIdentity {
  __device__ void operator()(std::int64_t entry) const { matrix[entry] = entry % (size + 1) == 0 ? 1 : 0; }

  double* matrix;
  int size;
};

struct Transpose {
  __device__ void operator()(std::int64_t entry) const { to[entry] = from[entry % size * size + entry / size]; }

  const double* from;
  int size;
  double* to;
};

// A square on the diagonal of the factor, and the rows of the block that belong to it.
struct Triangle {
  const double* factor;
  double* rows;
  int size;
  int stride;
  std::int64_t count;
};

constexpr int kLeaf = kWarpSize;
constexpr int kLeafThreads = 128;

// A thread substitutes through one sample in registers. Shared memory turns the samples about, so that loads coalesce.
__global__ void __launch_bounds__(kLeafThreads) SolveLeafKernel(const Triangle part) {
  __shared__ double factor[kLeaf][kLeaf];  // By column, with the reciprocals of the diagonal.
  __shared__ double samples[kLeafThreads][kLeaf + 1];
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  constexpr int kWarps = kLeafThreads / kWarpSize;
  for (int column = warp; column < kLeaf; column += kWarps) {
    const bool stored = lane < part.size && column <= lane;
    const double entry = stored ? part.factor[std::int64_t{column} * part.stride + lane] : 0;
    factor[column][lane] = stored && column == lane ? 1 / entry : entry;
  }
  const std::int64_t first = std::int64_t{blockIdx.x} * kLeafThreads;
  const auto exists = [&](int sample) { return lane < part.size && first + sample < part.count; };
#pragma unroll 8
  for (int sample = warp; sample < kLeafThreads; sample += kWarps) {
    samples[sample][lane] = exists(sample) ? part.rows[(first + sample) * part.stride + lane] : 0;
  }
  __syncthreads();
  double x[kLeaf];
#pragma unroll
  for (int k = 0; k < kLeaf; ++k) {
    x[k] = samples[threadIdx.x][k];
  }
#pragma unroll
  for (int k = 0; k < kLeaf; ++k) {
    samples[threadIdx.x][k] = x[k] *= factor[k][k];
#pragma unroll
    for (int row = k + 1; row < kLeaf; ++row) {
      x[row] -= factor[k][row] * x[k];
    }
  }
  __syncthreads();
  for (int sample = warp; sample < kLeafThreads; sample += kWarps) {
    if (exists(sample)) {
      part.rows[(first + sample) * part.stride + lane] = samples[sample][lane];
    }
  }
}

// Solves the upper half, takes its share from the lower half in one product, and solves that.
void SolveByHalves(const Cuda& cuda, const Triangle& part) {
  if (part.size <= kLeaf) {
    return Launch(cuda, SolveLeafKernel, static_cast<unsigned>(DivideUp(part.count, kLeafThreads)), kLeafThreads, 0,
                  part);
  }
  const int upper = static_cast<int>(DivideUp(part.size, 2 * kLeaf)) * kLeaf;
  const int lower = part.size - upper;
  SolveByHalves(cuda, {part.factor, part.rows, upper, part.stride, part.count});
  WithCublas(cuda, [&](const auto& cublas) {
    return cublas.multiply(cublas.handle, CUBLAS_OP_N, CUBLAS_OP_N, lower, static_cast<int>(part.count), upper,
                           &kMinusOne, part.factor + upper, part.stride, part.rows, part.stride, &kOne,
                           part.rows + upper, part.stride);
  });
  SolveByHalves(
      cuda, {part.factor + std::int64_t{upper} * (part.stride + 1), part.rows + upper, lower, part.stride, part.count});
}

}  // namespace

std::string LackOfCublas() {
  return LackOf<Cublas>();
}

std::string LackOfCublasOrCusolver() {
  const std::string lack = LackOf<Cublas>();
  return lack.empty() ? LackOf<Cusolver>() : lack;
}

// One product of a long, thin block would occupy one multiprocessor, so each run of samples gets its own.
void AddProducts(const Cuda& cuda, const Block& block, int columns, double* products) {
  const int runs = static_cast<int>(block.count / kRun);
  const std::int64_t entries = std::int64_t{block.dimension} * columns;
  const std::int64_t step = kRun * block.stride;
  Buffer<double> partials(cuda, runs * entries);
  WithCublas(cuda, [&](const auto& cublas) {
    return cublas.multiplyEach(cublas.handle, CUBLAS_OP_N, CUBLAS_OP_T, block.dimension, columns, kRun, &kOne,
                               block.values, block.stride, step, block.values, block.stride, step, &kZero,
                               partials.data(), block.dimension, entries, runs);
  });
  ForEachTeam(cuda, entries, AddRuns{partials.data(), entries, runs, products});
}

int Factorize(const Cuda& cuda, double* matrix, int dimension) {
  int failedPivot = 0;  // Counted from 1.
  With<Cusolver>(cuda, [&](const auto& cusolver) {
    int size = 0;
    cusolver.Require(cusolver.workSize(cusolver.handle, CUBLAS_FILL_MODE_LOWER, dimension, matrix, dimension, &size),
                     "plan a factorisation");
    Buffer<double> work(cuda, size);
    Buffer<int> status(cuda, 1);
    cusolver.Require(cusolver.factorize(cusolver.handle, CUBLAS_FILL_MODE_LOWER, dimension, matrix, dimension,
                                        work.data(), size, status.data()),
                     "factorise");
    status.CopyTo(&failedPivot);
  });
  return failedPivot > 0 ? failedPivot - 1 : dimension;
}

void InvertLower(const Cuda& cuda, double* factor, int dimension) {
  const std::int64_t entries = std::int64_t{dimension} * dimension;
  Buffer<double> columns(cuda, entries);
  ForEach(cuda, entries, FillIdentity{columns.data(), dimension});
  SolveByHalves(cuda, {factor, columns.data(), dimension, dimension, dimension});
  ForEach(cuda, entries, Transpose{columns.data(), dimension, factor});
}

}  // namespace cudafilters::mahalanobis
