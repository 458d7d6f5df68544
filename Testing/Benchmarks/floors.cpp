#include "Testing/Benchmarks/floors.h"

#include <cstring>

#include "Testing/Benchmarks/timing.h"
#include "Testing/Support/shell.h"
#include "core/base/host/parallel_for.h"
#include "core/image/backend_choice.h"
#include "core/memory/buffer.h"

namespace cudafilters {
namespace {

const CudaRates& Rates() {
  static const CudaRates rates = Executor(Context{Backend::Cuda, nullptr, 0, {}, {}}).Dispatch([](const auto& on) {
    if constexpr (std::is_same_v<decltype(on), const Cuda&>) {
      return MeasureRates(on);
    } else {
      return CudaRates{};
    }
  });
  return rates;
}

// Read and written in a millisecond, by all threads.
double HostMemoryBytes() {
  constexpr std::int64_t kPieces = 64;
  constexpr std::size_t kPiece = 1 << 20;
  const Host host{ResolveThreads(0)};
  Buffer<char> from(host, kPieces * kPiece);
  Buffer<char> to(host, from.size());
  from.Zero();
  const auto copy = [&](std::int64_t piece) {
    std::memcpy(to.data() + piece * kPiece, from.data() + piece * kPiece, kPiece);
  };
  return 2 * static_cast<double>(from.size()) / Milliseconds(11, [&] { ParallelFor(host, kPieces, copy); });
}

}  // namespace

Floor DeviceFloor(double bytes, double multiplyAdds) {
  const double memory = bytes / Rates().memoryBytes;
  const double arithmetic = multiplyAdds / Rates().multiplyAdds;
  return memory > arithmetic ? Floor{memory, "memory"} : Floor{arithmetic, "arithmetic"};
}

Floor CallFloor(Backend backend, double bytesIn, double bytesOut) {
  if (backend == Backend::Cuda) {
    return {std::max(bytesIn, bytesOut) / Rates().busBytes, "bus"};
  }
  static const double rate = HostMemoryBytes();
  return {(bytesIn + bytesOut) / rate, "host memory"};
}

Floor UploadFloor(const ImageView& fixed, const ImageView& moving) {
  return CallFloor(Backend::Cuda, JobCost().With(fixed).With(moving).busBytes, 0);
}

Floor CommandFloor(Backend backend) {
  const std::string devices = backend == Backend::Cuda ? "LC_ALL=C" : "CUDA_VISIBLE_DEVICES=";
  const auto start = [&] { Execute({devices, CommandPath(), "info", "--backend", NameOf(backend)}); };
  return {Milliseconds(3, start), "start-up"};
}

}  // namespace cudafilters
