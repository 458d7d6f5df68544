#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "core/base/cholesky.h"
#include "core/base/fallback.h"
#include "core/base/host/parallel_for.h"
#include "core/base/quasi_random.h"

namespace cudafilters::base_test {
namespace {

double Distance(const Mat3& a, const Mat3& b) {
  return std::sqrt(Trace((a - b) * Transposed(a - b)));
}

TEST(ParallelFor, RunsEveryTaskOnceWhenNested) {
  std::vector<std::atomic<int>> runs(50 * 41);
  ParallelFor(Host{5}, 50, [&](std::int64_t outer) {
    ParallelFor(Host{3}, 41, [&](std::int64_t inner) { ++runs[outer * 41 + inner]; });
  });
  EXPECT_TRUE(std::all_of(runs.begin(), runs.end(), [](const std::atomic<int>& count) { return count == 1; }));
}

// Each task waits for the other, so one thread alone never ends.
TEST(ParallelFor, AForkedChildHasThreadsOfItsOwn) {
#if defined(CUDAFILTERS_SANITIZED)
  GTEST_SKIP() << "ThreadSanitizer lets no forked child start threads.";
#endif
  const auto meet = [] {
    std::atomic<int> arrived{0};
    ParallelFor(Host{2}, 2, [&](std::int64_t /*task*/) {
      for (++arrived; arrived < 2;) {
        std::this_thread::yield();
      }
    });
  };
  meet();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    meet();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Fallback, AReasonThatCanBeMendedIsToldOnce) {
  TakeFallbackNotice();
  NoteFallback(kNoDriver);
  EXPECT_EQ(TakeFallbackNotice(), "");
  NoteFallback("the driver is too old");
  EXPECT_THAT(TakeFallbackNotice(), testing::HasSubstr("not used because the driver is too old"));
  NoteFallback("the driver is too old");
  EXPECT_EQ(TakeFallbackNotice(), "");
}

TEST(Cholesky, SolvesAndFindsTheFirstPivotThatIsNotPositive) {
  std::array<double, 9> matrix{4, 2, 2, 2, 10, 4, 2, 4, 6};
  std::array<double, 3> column{14, 34, 28};
  ASSERT_EQ(cholesky::Factorize(matrix.data(), 3), 3);
  cholesky::Solve(matrix.data(), 3, column.data(), 1);
  EXPECT_THAT(column, testing::Pointwise(testing::DoubleEq(), {1.0, 2.0, 3.0}));
  for (const int pivot : {0, 1, 2}) {
    matrix = {4, 2, 2, 2, 10, 4, 2, 4, 6};
    matrix.at(std::size_t{4} * pivot) = 0;
    EXPECT_EQ(cholesky::Factorize(matrix.data(), 3), pivot);
  }
}

TEST(ParallelFor, RethrowsATasksException) {
  const auto task = [](std::int64_t index) {
    if (index == 77) {
      throw InputError("task 77");
    }
  };
  EXPECT_THAT([&] { ParallelFor(Host{4}, 100, task); }, RefusesWith("task 77"));
}

TEST(Names, ParseInAnyCaseAndListTheChoices) {
  EXPECT_EQ(ParseName<Backend>("CuDa", "--backend"), Backend::Cuda);
  EXPECT_THAT([] { ParseName<Backend>("gpu", "--backend"); }, RefusesWith("auto|cuda|host"));
}

TEST(Affine, QuarterTurnAboutZTakesXToY) {
  EXPECT_LT(Norm(Rotation({{0, 0, 3}}, kPi / 2) * Vec3{{1, 0, 0}} - Vec3{{0, 1, 0}}), 1e-15);
}

TEST(Affine, InverseAndPolarDecompositionUndoTheirInput) {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    const Affine rigid = random.Pose(random.Uniform(0, 180), 40);
    const Mat3 axes = random.Pose(50, 0).linear;
    const Affine map = rigid * Affine{axes * Diagonal({{0.3, 1, 2.5}}) * Transposed(axes), {}};
    EXPECT_LT(Norm(Inverse(map)(map({{3, -4, 5}})) - Vec3{{3, -4, 5}}), 1e-12);
    EXPECT_LT(Distance(NearestRotation(map.linear), rigid.linear), 1e-12);
  }
}

TEST(EvenRotation, LeavesNoRotationFarFromTheSet) {
  constexpr int kCount = 4096;
  Random random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const Mat3 wanted = random.Pose(random.Uniform(0, 180), 0).linear;
    double bestTrace = -1;
    for (int index = 0; index < kCount; ++index) {
      bestTrace = std::max(bestTrace, Trace(EvenRotation(index, kCount) * Transposed(wanted)));
    }
    // Balls of 9.5 degrees would hold all rotations only if they did not overlap.
    EXPECT_LT(std::acos((bestTrace - 1) / 2) * 180 / kPi, 16);
  }
}

}  // namespace
}  // namespace cudafilters::base_test
