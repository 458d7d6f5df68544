#include <atomic>
#include <bitset>
#include <random>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/floors.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/Support/plain_grid.h"
#include "core/base/launch.h"
#include "core/memory/buffer.h"
#include "core/sets/intersection.h"
#include "core/sets/label_overlap.h"

namespace cudafilters::sets_benchmark {
namespace {

constexpr std::int64_t kUniverse = 200'000;
constexpr std::int64_t kWords = kUniverse / 64;

// The inputs are made from this hash here and in peers/cupy_sets.py.
std::uint64_t Hash(std::uint64_t bits) {
  for (const std::uint64_t multiplier : {0x9E3779B97F4A7C15ULL, 0xBF58476D1CE4E5B9ULL, 0x94D049BB133111EBULL}) {
    bits *= multiplier;
    bits ^= bits >> 31U;
  }
  return bits;
}

OwnedSets RandomLists(std::int64_t count, std::int64_t size) {
  OwnedSets sets;
  for (std::int64_t i = 0; i < count * size; ++i) {
    sets.elements.push_back(static_cast<std::int64_t>(Hash(i) % kUniverse));
    if ((i + 1) % size == 0) {
      sets.CloseSet();
    }
  }
  return sets;
}

// Room for the result on the back end and on the host.
struct Job {
  Job(std::int64_t cudaSets, std::int64_t hostSets)
      : count(cuda ? cudaSets : hostSets), resident(executor, count * count), host(executor.host(), count * count) {}

  double Time(const SetsView& sets, const IntersectionSettings& settings, bool toHost = false, int rounds = 3) {
    const MutableImageView matrix =
        MutableViewOf(toHost ? host.data() : resident.data(), PlainGrid(2, {count, count, 1}),
                      cuda && !toHost ? Location::Device : Location::Host);
    resident.Zero();
    executor.Wait();
    const double time = Milliseconds(rounds, [&] { summary = ComputeIntersections(sets, {}, matrix, settings); });
    if (!toHost) {
      resident.CopyTo(host.data());
    }
    return time;
  }

  void Check(const std::function<std::size_t(std::int64_t, std::int64_t)>& plain) const {
    std::mt19937 engine(1);
    for (int sample = 0; sample < 10'000; ++sample) {
      const auto row = static_cast<std::int64_t>(engine() % count);
      const auto column = static_cast<std::int64_t>(engine() % count);
      if (host.data()[row * count + column] != plain(row, column)) {
        throw Error(Concat("The intersection of sets ", row, " and ", column, " is wrong."));
      }
    }
  }

  // The peer's time, if it runs and its checksum of the upper triangle is ours.
  std::optional<double> RunPeer(const std::string& row) const {
    const Outcome outcome = RunCupy("sets", Concat(row, ":", count));
    if (outcome.status != 0) {
      return std::nullopt;
    }
    std::atomic<std::uint64_t> ours{0};
    ForEach(executor.host(), count, [&](std::int64_t i) {
      std::uint64_t sum = 0;
      for (std::int64_t j = i; j < count; ++j) {
        sum += host.data()[i * count + j];
      }
      ours += sum * (i + 1);
    });
    double time = 0;
    std::uint64_t theirs = 0;
    std::istringstream(outcome.out) >> time >> theirs;
    if (theirs != ours) {
      throw Error("The intersections differ from the peer's on the row " + row + ".");
    }
    return time;
  }

  const Executor executor{{}};
  const bool cuda = executor.backend() == Backend::Cuda;
  const std::int64_t count;
  Buffer<std::uint32_t> resident;
  Buffer<std::uint32_t> host;
  IntersectionSummary summary;
};

void Dense(Table& table, Job& job) {
  Buffer<std::uint64_t> words(job.executor.host(), job.count * kWords);
  ForEach(job.executor.host(), job.count * kWords, [&](std::int64_t i) { words.data()[i] = Hash(i); });
  Buffer<std::uint64_t> resident(job.executor, words.size());
  resident.CopyFrom(words.data());
  const SetBits onHost{job.count, kUniverse, words.data(), kWords};
  const SetBits bits{job.count, kUniverse, resident.data(), kWords, job.cuda ? Location::Device : Location::Host};
  const auto checked = [&](double time) {
    job.Check([&](std::int64_t row, std::int64_t column) {
      std::size_t shared = 0;
      for (std::int64_t word = 0; word < kWords; ++word) {
        shared += std::bitset<64>(words.data()[row * kWords + word] & words.data()[column * kWords + word]).count();
      }
      return shared;
    });
    return time;
  };
  const std::string name = Concat("Intersections, ", job.count, " dense sets of ", kUniverse);
  const double time = checked(job.Time(bits, {}));
  if (!job.cuda) {
    return table.Note(name, time, "ms");
  }
  const std::optional<double> cublas = job.RunPeer("dense");
  table.Faster(name, time, "ms", {"cuBLAS", cublas.value_or(580), cublas.has_value()}, 5,
               Floor{50, "1-bit mma on an H200, stated"});
  table.Note("  on tensor cores (1) or popc (0)", job.summary.tensorCores ? 1 : 0, "");
  table.Note("  kept to popc", checked(job.Time(bits, {{}, {}, false}, false, 1)), "ms");
  table.Note("  from host memory to host memory", checked(job.Time(onHost, {}, true)), "ms");
  table.Note("  from host memory to a callback",
             Milliseconds(3, [&] { StreamIntersections(onHost, {}, [](const CountBlock& /*block*/) {}); }), "ms");
  const auto matches = [&](const MatchRule& rule) {
    return Milliseconds(3, [&] { FindMatches(bits, {}, rule, {SetMeasure::Dice}); });
  };
  table.Note("  each set's best 10 by Dice", matches({0, 10}), "ms");
  table.Note("  the pairs with a Dice of 0.505 or more", matches({0.505}), "ms");
}

void Sparse(Table& table, Job& job) {
  constexpr std::int64_t kSize = kUniverse / 1000;
  const OwnedSets lists = RandomLists(job.count, kSize);
  const auto distinct = [&](std::int64_t set) {
    std::vector<std::int64_t> elements(&lists.elements[set * kSize], &lists.elements[set * kSize] + kSize);
    std::sort(elements.begin(), elements.end());
    elements.erase(std::unique(elements.begin(), elements.end()), elements.end());
    return elements;
  };
  const double time = job.Time(lists.view(), {}, true);
  job.Check([&](std::int64_t row, std::int64_t column) {
    const std::vector<std::int64_t> a = distinct(row);
    const std::vector<std::int64_t> b = distinct(column);
    return std::count_if(a.begin(), a.end(), [&](auto x) { return std::binary_search(b.begin(), b.end(), x); });
  });
  const std::string name = Concat("Intersections, ", job.count, " sets at 0.1%, ", job.summary.method, ", to host");
  if (const std::optional<double> scipy = job.RunPeer("sparse")) {
    table.Faster(name, time, "ms", {"SciPy", *scipy, true}, 1);
  } else {
    table.Note(name, time, "ms");
  }
  if (job.cuda) {
    table.Note("  result left on the device", job.Time(lists.view(), {}), "ms");
  }
}

// Cubes of `side` voxels, against the same cubes shifted.
void Labels(Table& table, int side) {
  const Geometry grid = PlainGrid(3, {256, 256, 256});
  std::array<std::vector<std::uint32_t>, 2> maps;
  for (std::int64_t voxel = 0; voxel < grid.Voxels(); ++voxel) {
    const Index3 index = IndexAt(voxel, grid.size);
    for (const int shift : {0, 1}) {
      maps[shift].push_back(
          Hash(Offset({(index[0] + shift) / side, index[1] / side, index[2] / side}, {1, 512, 1 << 18})));
    }
  }
  LabelOverlap overlap;
  const double time = Milliseconds(
      5, [&] { overlap = ComputeLabelOverlap(ViewOf(maps[0].data(), grid), ViewOf(maps[1].data(), grid)); });
  table.Note(Concat("Label overlap, 256^3 uint32, ", overlap.first.size(), " labels"), time, "ms");
}

const BenchmarkGroup sets("sets", [](Table& table) {
  Job job(50'000, 5'000);
  Dense(table, job);
  Sparse(table, job);
  Labels(table, 64);
  Labels(table, 8);
});

// Both methods around the density where they cross, to which core/sets/cost_model.cpp is fitted.
const BenchmarkGroup crossover("sets-crossover", [](Table& table) {
  Job job(20'000, 3'000);
  for (const std::int64_t size : {200, 1000, job.cuda ? 2000 : 4000, job.cuda ? 4000 : 16000}) {
    const OwnedSets lists = RandomLists(job.count, size);
    const auto time = [&](IntersectionMethod method) { return job.Time(lists.view(), {{}, method}, false, 1); };
    const double dense = time(IntersectionMethod::Dense);
    const double sparse = time(IntersectionMethod::Sparse);
    time(IntersectionMethod::Auto);
    table.Note(Concat(job.count, " sets of ", size, " elements, dense"), dense, "ms");
    table.Note("  sparse", sparse, "ms");
    const double chosen = job.summary.method == IntersectionMethod::Dense ? dense : sparse;
    table.AtMost("  the chosen one, over the faster", chosen / std::min(dense, sparse), "x", 1.5);
  }
});

}  // namespace
}  // namespace cudafilters::sets_benchmark
