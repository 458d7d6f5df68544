#include <future>
#include <numeric>

#include "Testing/Support/backend_test.h"
#include "core/memory/buffer.h"

namespace cudafilters::memory_test {
namespace {

using Memory = BackendTest;
ON_BOTH_BACKENDS(Memory);

std::vector<std::uint32_t> Counting(std::size_t size, std::uint32_t first) {
  std::vector<std::uint32_t> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST_P(Memory, RoundTripsSizesAroundTheStagingSlots) {
  for (const int threads : {1, 3, 16}) {
    context.threads = threads;
    const Executor executor(context);
    for (const std::size_t size : {0, 1, 262144, 262145, 524288, 9999991}) {
      const std::vector<std::uint32_t> values = Counting(size, threads);
      EXPECT_TRUE(Buffer<std::uint32_t>(executor, values).ToVector() == values) << size << " values";
    }
  }
}

// On another thread this handle would mean another stream, which does not wait for the zeros.
TEST_P(Memory, LargeCopiesKeepTheirOrderOnThePerThreadStream) {
  context.stream = reinterpret_cast<void*>(2);  // cudaStreamPerThread.
  context.threads = 8;
  const Executor executor(context);
  const std::vector<std::uint32_t> values = Counting(std::size_t{4} << 20U, 1);
  Buffer<std::uint32_t> buffer(executor, values.size());
  buffer.CopyFrom(values.data());  // The first upload pins the staging, which takes long.
  Buffer<char> large(executor, GetParam() == Backend::Cuda ? 1 << 30 : 0);
  for (int round = 0; round < 200; ++round) {
    large.Zero();
  }
  buffer.Zero();
  buffer.CopyFrom(values.data());
  executor.Wait();
  EXPECT_TRUE(buffer.ToVector() == values);
}

TEST_P(Memory, SmallUploadsSurviveMoreOfThemThanTheirStagingHolds) {
  const Executor executor(context);
  std::vector<std::vector<std::uint32_t>> values;
  std::vector<Buffer<std::uint32_t>> buffers;
  for (std::uint32_t k = 0; k < 100; ++k) {
    values.push_back(Counting(1 + k * 331 % 16384, k << 16U));
    buffers.emplace_back(executor, values[k].size());
  }
  buffers[0].CopyFrom(values[0].data());  // The first upload pins the staging, which takes long.
  // Holds up the stream, so that the uploads are still waiting when the staging is full.
  Buffer<char> large(executor, GetParam() == Backend::Cuda ? 256 << 20 : 0);
  for (int round = 0; round < 50; ++round) {
    large.Zero();
  }
  for (std::uint32_t k = 1; k < buffers.size(); ++k) {
    buffers[k].CopyFrom(values[k].data());
  }
  for (std::uint32_t k = 0; k < buffers.size(); ++k) {
    EXPECT_TRUE(buffers[k].ToVector() == values[k]) << k;
  }
}

TEST_P(Memory, ReadsBackFromAnyByteToAnyByte) {
  const Executor executor(context);
  const std::string text = "abcdefghijklm";
  const Buffer<char> buffer(executor, std::vector<char>(text.begin(), text.end()));
  for (std::size_t first = 0; first < 5; ++first) {
    for (std::size_t length = 1; length < 9; ++length) {
      std::string part(length + 1, '-');
      executor.Dispatch([&](const auto& on) { CopyOut(on, part.data(), buffer.data() + first, length); });
      EXPECT_EQ(part, text.substr(first, length) + '-');
    }
  }
}

TEST_P(Memory, TransfersFromSeveralThreadsDoNotMix) {
  std::vector<std::future<bool>> jobs;
  for (std::uint32_t job = 0; job < 6; ++job) {
    jobs.push_back(std::async(std::launch::async, [this, job] {
      const Executor executor(context);
      const std::vector<std::uint32_t> values = Counting(3000001, job << 24U);
      return Buffer<std::uint32_t>(executor, values).ToVector() == values;
    }));
  }
  for (std::future<bool>& job : jobs) {
    EXPECT_TRUE(job.get());
  }
}

TEST_P(Memory, MovingHandsOverTheContentsAndZeroClearsThem) {
  const Executor executor(context);
  Buffer<std::uint32_t> first(executor, Counting(3, 7));
  Buffer<std::uint32_t> second(executor, 100);
  second = std::move(first);
  EXPECT_THAT(second.ToVector(), testing::ElementsAre(7, 8, 9));
  second.Zero();
  EXPECT_THAT(second.ToVector(), testing::ElementsAre(0, 0, 0));
}

using DeviceMemory = BackendTest;
INSTANTIATE_TEST_SUITE_P(, DeviceMemory, testing::Values(Backend::Cuda), testing::PrintToStringParamName());

TEST_P(DeviceMemory, ALimitNamesTheBytesNeededAndFree) {
  const Executor executor(context);
  SetDeviceMemoryLimit(1000);
  const Buffer<char> held(executor, 600);
  EXPECT_THAT([&] { Buffer<char>(executor, 500).Zero(); },
              testing::ThrowsMessage<OutOfDeviceMemory>(testing::ContainsRegex("500 bytes.* 400 are free")));
  SetDeviceMemoryLimit(0);
  EXPECT_EQ(QueryDeviceMemory().liveBytes, 600U);
}

TEST_P(DeviceMemory, ReleasingReturnsTheSmallBuffersThatAreKeptToo) {
  {
    const Executor executor(context);
    Buffer<char>(executor, 100).Zero();
  }
  EXPECT_GT(QueryDeviceMemory().peakBytes, 0U);
  ReleaseDeviceMemory();
  EXPECT_EQ(QueryDeviceMemory().peakBytes, 0U);
}

TEST_P(DeviceMemory, MoreThanTheCardHasThrowsAndTheNextCallWorks) {
  ReleaseDeviceMemory();
  const Executor executor(context);
  EXPECT_THROW(Buffer<char>(executor, 2 * QueryCuda().memoryBytes).Zero(), OutOfDeviceMemory);
  EXPECT_LT(QueryDeviceMemory().peakBytes, QueryCuda().memoryBytes / 10);
  EXPECT_EQ(QueryDeviceMemory().liveBytes, 0U);
  EXPECT_EQ(Buffer<std::uint32_t>(executor, Counting(5, 1)).ToVector(), Counting(5, 1));
}

}  // namespace
}  // namespace cudafilters::memory_test
