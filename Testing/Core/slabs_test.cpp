#include <atomic>
#include <cstring>
#include <numeric>
#include <thread>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/plain_grid.h"
#include "Testing/Support/scenes.h"
#include "core/convolution/gaussian.h"
#include "core/memory/buffer.h"
#include "core/memory/relay_schedule.h"
#include "core/resampling/resample.h"

// Copies and kernels that overlap.

namespace cudafilters::slabs_test {
namespace {

using Words = std::vector<std::uint32_t>;

void CopyPlainly(Direction /*direction*/, const Relay::Leg& piece) {
  std::memcpy(piece.to, piece.from, piece.bytes);
}

// Each output is the sum of two inputs, of which one lies ahead.
struct Sums {
  static constexpr std::size_t kCount = 1500001;
  static constexpr std::size_t kAhead = 300007;

  explicit Sums(std::size_t share) {
    std::iota(input.begin(), input.end(), 1);
    for (std::size_t first = 0; first < kCount; first += share) {
      const std::size_t end = std::min(first + share, kCount);
      relay.steps.push_back({4 * (end + kAhead), 4 * end});
    }
    relay.work = [this, share, caller = std::this_thread::get_id()](std::size_t step) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      for (std::size_t i = step * share; i < relay.steps[step].completes / 4; ++i) {
        made[i] = uploaded[i] + uploaded[i + kAhead];
      }
    };
  }

  Words input = Words(kCount + kAhead);
  Words uploaded = input;
  Words made = Words(kCount);
  Words output = made;
  Relay relay{{uploaded.data(), input.data(), 4 * input.size()}, {output.data(), made.data(), 4 * kCount}};
};

TEST(Relay, NoStepRunsBeforeItsInputAndNoOutputLeavesBeforeItsStep) {
  Words expected(Sums::kCount);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    expected[i] = 2 * (i + 1) + Sums::kAhead;
  }
  for (const int threads : {1, 2, 16}) {
    for (const std::size_t share : {70001, 2000000}) {
      const Sums sums(share);
      std::atomic<int> pieces{0};
      ScheduleRelay(Host{threads}, sums.relay, [&](Direction direction, const Relay::Leg& piece) {
        std::this_thread::sleep_for(std::chrono::milliseconds(pieces++ % 3 == 0 ? 5 : 0));  // Others overtake it.
        CopyPlainly(direction, piece);
      });
      EXPECT_TRUE(sums.output == expected) << threads << " threads, steps of " << share;
    }
  }
}

TEST(Relay, AFailureOfAStepOrACopyEndsEveryThread) {
  for (const int threads : {1, 16}) {
    Sums sums(70001);
    const auto failToUpload = [](Direction /*direction*/, const Relay::Leg& /*piece*/) { throw BackendError("No."); };
    EXPECT_THROW(ScheduleRelay(Host{threads}, sums.relay, failToUpload), BackendError);
    sums.relay.work = [](std::size_t /*step*/) { throw Cancelled(); };
    EXPECT_THROW(ScheduleRelay(Host{threads}, sums.relay, CopyPlainly), Cancelled);
  }
}

// Images in host memory that are large enough to cross the bus in slabs. On the device they are filtered whole.
class Slabs : public BackendTest {
 protected:
  using Filter = std::function<void(const ImageView&, const MutableImageView&)>;

  template <class T>
  void ExpectAsWhole(const Filter& filter) {
    Geometry grid = PlainGrid(3, {171, 150, 811 / sizeof(T)});
    grid.start = {3, -2, 7};
    std::vector<T> input(grid.Voxels());
    std::generate(input.begin(), input.end(), [&] { return static_cast<T>(random.Uniform(0, 100)); });
    const Executor executor(context);
    const Buffer<T> resident(executor, input);
    Buffer<T> whole(executor, input.size());
    executor.Wait();
    filter(ViewOf(resident.data(), grid, Location::Device), MutableViewOf(whole.data(), grid, Location::Device));
    const std::vector<T> expected = whole.ToVector();
    for (const int threads : {1, 16}) {
      context.threads = threads;
      int reports = 0;
      context.progress = [&](auto... /*news*/) { ++reports; };
      std::vector<T> output(input.size());
      filter(ViewOf(input.data(), grid), MutableViewOf(output.data(), grid));
      context.progress = {};
      EXPECT_GT(reports, 3);
      EXPECT_TRUE(output == expected);
    }
  }

  Random random{26};
};
INSTANTIATE_TEST_SUITE_P(, Slabs, testing::Values(Backend::Cuda), testing::PrintToStringParamName());

TEST_P(Slabs, AConvolutionHasTheSameBitsAtEveryBoundary) {
  using Edge = ConvolutionBoundary;
  std::vector<float> taps(125);
  std::generate(taps.begin(), taps.end(), [&] { return random.Uniform(-1, 1); });
  for (const Edge edge : {Edge::Replicate, Edge::Zero, Edge::Periodic, Edge::Mirror}) {
    for (const Index3& size : {Index3{3, 3, 3}, Index3{2, 3, 8}}) {
      ExpectAsWhole<float>([&](const ImageView& input, const MutableImageView& output) {
        Convolve(input, ViewOf(taps.data(), PlainGrid(3, size)), output, {ConvolutionMethod::Direct, edge}, context);
      });
    }
  }
  const auto smooth = [&](const auto& input, const auto& output) { SmoothGaussian(input, output, 2, context); };
  ExpectAsWhole<float>(smooth);
  ExpectAsWhole<std::int16_t>(smooth);
}

TEST_P(Slabs, ResamplingHasTheSameBitsHoweverItTurns) {
  for (const double angle : {0.0, 0.3, 3.0}) {
    for (const Interpolation interpolation : {Interpolation::Nearest, Interpolation::Linear, Interpolation::Sinc}) {
      const auto resample = [&](const ImageView& input, const MutableImageView& output) {
        const Affine turn = AboutCentre(Rotation({{3, 2, 1}}, angle), input.geometry.Centre(), {{0.3, 1.2, 4.7}});
        Resample(input, output, {turn, interpolation}, context);
      };
      ExpectAsWhole<float>(resample);
    }
  }
}

}  // namespace
}  // namespace cudafilters::slabs_test
