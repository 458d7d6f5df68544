#include "core/image/backend_choice.h"

#include "Testing/Support/backend_test.h"
#include "Testing/Support/plain_grid.h"
#include "Testing/Support/scenes.h"
#include "core/base/fallback.h"
#include "core/convolution/cost_model.h"
#include "core/convolution/gaussian.h"
#include "core/memory/buffer.h"

namespace cudafilters::backend_choice_test {
namespace {

constexpr double kStart = StartUpLedger::kStartSeconds;

TEST(StartUpLedger, OneJobGoesWhereItEndsFirst) {
  EXPECT_TRUE(StartUpLedger().PrefersHost(0.9 * kStart + 0.01, 0.01, false));
  EXPECT_FALSE(StartUpLedger().PrefersHost(1.1 * kStart + 0.01, 0.01, false));
  EXPECT_FALSE(StartUpLedger().PrefersHost(0.011, 0.01, true));
  EXPECT_TRUE(StartUpLedger().PrefersHost(0.009, 0.01, true));
  EXPECT_FALSE(StartUpLedger().PrefersHost(std::nan(""), 0.01, false));
}

TEST(StartUpLedger, NoSequenceCostsMoreThanTwiceTheBestPlanInHindsight) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    StartUpLedger ledger;
    bool started = false;
    double spent = 0;
    double neverStarting = 0;
    double startingAtOnce = kStart;
    for (int job = 0; job < 1 + trial; ++job) {
      const double host = std::pow(10, random.Uniform(-4, trial % 2 == 0 ? -2 : 0));
      const double cuda = std::pow(10, random.Uniform(-4, -2));
      const bool onHost = ledger.PrefersHost(host, cuda, started);
      spent += onHost ? host : cuda + (std::exchange(started, true) ? 0 : kStart);
      neverStarting += host;
      startingAtOnce += std::min(host, cuda);
    }
    EXPECT_LE(spent, 2 * std::min(neverStarting, startingAtOnce)) << trial;
  }
}

TEST(CardRates, ACardThatIsSlowInDoubleTurnsToTheFftSooner) {
  const auto widestDirect = [](const CardRates& card, bool inFloat) {
    convolution::Workload work{Backend::Cuda, {256, 256, 256}, {2, 2, 2}, inFloat, card};
    while (EstimateCost(ConvolutionMethod::Direct, work) < EstimateCost(ConvolutionMethod::Fft, work)) {
      work.kernelSize.fill(work.kernelSize[0] + 1);
    }
    return work.kernelSize[0] - 1;
  };
  CardRates slow;
  slow.doubleProducts = slow.floatProducts / 64;
  EXPECT_LT(widestDirect(slow, false), widestDirect({}, false));
  EXPECT_EQ(widestDirect(slow, true), widestDirect({}, true));
}

class BackendChoice : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    setenv("CUDAFILTERS_BACKEND", "", 1);
  }
  void TearDown() override { setenv("CUDAFILTERS_BACKEND", before.c_str(), 1); }

  Backend Smooth(std::int64_t side, Backend backend, Location location = Location::Host) {
    const Geometry grid = PlainGrid(3, {side, side, side});
    const Executor owner({location == Location::Device ? Backend::Cuda : Backend::Host, nullptr, 0, {}, {}});
    const Buffer<float> in(owner, std::vector<float>(grid.Voxels()));
    Buffer<float> out(owner, in.size());
    owner.Wait();
    const BackendWatch watch;
    const Backend said = SmoothGaussian(ViewOf(in.data(), grid, location), MutableViewOf(out.data(), grid, location), 3,
                                        {backend, nullptr, 1, {}, {}});
    EXPECT_EQ(watch.used(), said);
    return said;
  }

  const std::string before = NameOf(RequestedBackend(Backend::Auto));
};
ON_BOTH_BACKENDS(BackendChoice);

TEST_P(BackendChoice, AutoTakesTheHostWhereALibraryIsMissing) {
  if (GetParam() == Backend::Host) {
    GTEST_SKIP() << "It is about a usable GPU";
  }
  JobCost cost{100};
  EXPECT_EQ(Settle({}, cost).backend, Backend::Cuda);
  cost.cudaLack = [] { return std::string("a library is missing"); };
  EXPECT_EQ(Settle({}, cost).backend, Backend::Host);
  EXPECT_THAT(TakeFallbackNotice(), testing::HasSubstr("because a library is missing"));
  EXPECT_EQ(Settle({}, cost.With(Location::Device, 1)).backend, Backend::Cuda);
}

TEST_P(BackendChoice, ATinyJobStaysOnTheHostUnlessABackEndIsNamed) {
  EXPECT_EQ(Smooth(8, Backend::Auto), Backend::Host);
  EXPECT_EQ(Smooth(8, GetParam()), GetParam());
  setenv("CUDAFILTERS_BACKEND", NameOf(GetParam()).c_str(), 1);
  EXPECT_EQ(Smooth(8, Backend::Auto), GetParam());
}

using GpuChoice = BackendChoice;
INSTANTIATE_TEST_SUITE_P(, GpuChoice, testing::Values(Backend::Cuda), testing::PrintToStringParamName());

TEST_P(GpuChoice, TheCardsRatesAreReadAndOfAPlausibleSize) {
  const CardRates card = QueryCardRates();
  EXPECT_NE(card.floatProducts, CardRates().floatProducts);
  EXPECT_THAT(card.MemorySlowness(), testing::AllOf(testing::Gt(0.1), testing::Lt(100)));
  EXPECT_THAT(card.floatProducts / QueryCuda().multiprocessors, testing::AllOf(testing::Gt(3e10), testing::Lt(1e12)));
  EXPECT_THAT(card.floatProducts / card.doubleProducts, testing::AllOf(testing::Ge(2), testing::Le(128)));
}

TEST_P(GpuChoice, ALargeJobOrOneOnTheDeviceGoesToCuda) {
  EXPECT_EQ(Smooth(160, Backend::Auto), Backend::Cuda);
  EXPECT_EQ(Smooth(8, Backend::Auto, Location::Device), Backend::Cuda);
}

}  // namespace
}  // namespace cudafilters::backend_choice_test
