#include <future>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/warps.h"
#include "core/convolution/gaussian.h"
#include "core/registration/registration.h"

namespace cudafilters::threads_test {
namespace {

using Threads = BackendTest;
ON_BOTH_BACKENDS(Threads);

TEST_P(Threads, EightCallersAtOnceGetWhatEachGetsAlone) {
  const Geometry grid = CentredGrid({90, 96, 1}, {{2.5, 2.5, 1}}, 2);
  const TestImage fixed = Head(grid, Contrast::T1);
  const auto job = [&](unsigned seed) {
    Random random(seed);
    const TestImage moving = Rescan(fixed.view(), Waves(random, 90, 3, 2), 0.1, 0.01, random);
    RegistrationSettings settings;
    settings.transform = seed % 2 == 0 ? TransformModel::Deformable : TransformModel::Rigid;
    TestImage warped = fixed;
    Register({fixed.view(), moving.view()}, settings, MutableViewOf(warped.voxels.data(), grid), context);
    std::vector<float> smooth(grid.Voxels());
    SmoothGaussian(warped.view(), MutableViewOf(smooth.data(), grid), 3, context);
    return smooth;
  };
  std::vector<std::future<std::vector<float>>> callers;
  for (unsigned seed = 0; seed < 8; ++seed) {
    callers.push_back(std::async(std::launch::async, job, seed));
  }
  for (const auto& caller : callers) {
    caller.wait();
  }
  for (unsigned seed = 0; seed < 8; ++seed) {
    EXPECT_EQ(callers[seed].get(), job(seed)) << "caller " << seed;
  }
}

}  // namespace
}  // namespace cudafilters::threads_test
