#include "core/itk_v4/samples.h"

#include <mutex>
#include <random>
#include <utility>

#include "core/base/host/parallel_for.h"

namespace cudafilters {
namespace {

// std::mt19937, whose words are 64 bits wide with some libraries, and slower for it.
using Twister = std::mersenne_twister_engine<std::uint32_t, 32, 624, 397, 31, 0x9908b0df, 11, 0xffffffff, 7, 0x9d2c5680,
                                             15, 0xefc60000, 18, 1812433253>;

CUDAFILTERS_SIMD void Draw(Twister& twister, std::vector<std::uint32_t>& words) {
  Twister own = twister;
  for (std::uint32_t& word : words) {
    word = own();
  }
  twister = own;
}

double Unit(double word) {
  return word / 4294967296.0;
}

std::int64_t RegularStep(const SampleSettings& settings) {
  return static_cast<std::int64_t>(std::min(std::ceil(1 / settings.share), 1e18));
}

}  // namespace

std::int64_t SampleCount(const Geometry& domain, const SampleSettings& settings) {
  if (!(settings.share > 0 && settings.share <= 1)) {
    throw InputError(Concat("The share of sampled voxels is ", settings.share, "; give one above 0 and at most 1."));
  }
  const double drawn = static_cast<float>(domain.Voxels()) * settings.share;
  return settings.random ? static_cast<std::int64_t>(settings.computesInFloat ? static_cast<float>(drawn) : drawn)
                         : DivideUp(domain.Voxels(), RegularStep(settings));
}

void DrawSamples(const Geometry& domain, const SampleSettings& settings, float* points, const Context& context) {
  Validate(domain, "The virtual domain");
  constexpr std::int64_t kPerTask = 4096;
  const std::int64_t count = SampleCount(domain, settings);
  const Mat3 toPhysical = domain.direction * Diagonal(domain.spacing);
  const int dimension = domain.dimension;
  Twister jitters(settings.jitterSeed);
  Twister voxels(settings.voxelSeed);
  std::int64_t drawn = 0;
  std::mutex mutex;
  // The streams are serial, so tasks take turns to draw their words, and then work on them side by side.
  ParallelFor(Host{ResolveThreads(context.threads)}, DivideUp(count, kPerTask), [&](std::int64_t /*task*/) {
    std::vector<std::uint32_t> jitterWords(2 * kPerTask * dimension);
    std::vector<std::uint32_t> voxelWords(settings.random ? kPerTask : 0);
    std::unique_lock lock(mutex);
    const std::int64_t first = std::exchange(drawn, drawn + kPerTask);
    Draw(jitters, jitterWords);
    Draw(voxels, voxelWords);
    lock.unlock();
    for (std::int64_t i = 0; i < std::min(kPerTask, count - first); ++i) {
      const std::int64_t offset =
          settings.random
              ? static_cast<std::int64_t>(Unit(voxelWords[i] + 0.5) * (static_cast<double>(domain.Voxels()) - 0.5))
              : (first + i) * RegularStep(settings);
      const Vec3 index = ToVec3(IndexAt(offset, domain.size)) + ToVec3(domain.start);
      for (int axis = 0; axis < dimension; ++axis) {
        auto coordinate = static_cast<float>(domain.origin[axis]);
        for (int column = 0; column < dimension; ++column) {
          coordinate = static_cast<float>(coordinate + toPhysical[axis][column] * index[column]);
        }
        const std::uint32_t* words = &jitterWords[2 * (i * dimension + axis)];
        const double normal = std::sqrt(-2 * std::log(1 - Unit(words[0] + 0.5))) * std::cos(2 * kPi * Unit(words[1]));
        points[(first + i) * dimension + axis] = static_cast<float>(coordinate + normal * (domain.spacing[axis] / 3));
      }
    }
  });
}

}  // namespace cudafilters
