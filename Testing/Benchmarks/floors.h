#pragma once

#include "Testing/Benchmarks/table.h"
#include "core/base/executor.h"
#include "core/image/image_view.h"

// Floors from the rates of this machine, which are measured on first use.

namespace cudafilters {

constexpr double kBytesOf256Cubed = 4.0 * 256 * 256 * 256;
constexpr double kVoxelsOf512Cubed = 512.0 * 512 * 512;

/// For a job on the device that reads and writes `bytes` in all.
Floor DeviceFloor(double bytes, double multiplyAdds = 0);
/// For a job from host memory to host memory. On CUDA the two directions of the bus could work at once.
Floor CallFloor(Backend backend, double bytesIn, double bytesOut);
/// For a registration, whose two images have to cross the bus at least.
Floor UploadFloor(const ImageView& fixed, const ImageView& moving);
/// For a command: the time of one that only starts the back end.
Floor CommandFloor(Backend backend);

/// Each is for one millisecond.
struct CudaRates {
  double memoryBytes;
  double busBytes;  ///< One way, from pinned memory.
  double multiplyAdds;
};

/// It exists only in a build with CUDA.
CudaRates MeasureRates(const Cuda& cuda);

}  // namespace cudafilters
