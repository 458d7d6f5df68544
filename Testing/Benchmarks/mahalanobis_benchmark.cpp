#include <numeric>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Benchmarks/timing.h"
#include "core/mahalanobis/mahalanobis.h"
#include "core/memory/buffer.h"

namespace cudafilters::mahalanobis_benchmark {
namespace {

struct Row {
  std::string kind;
  std::int64_t count;
  int dimension;
};

struct Figures {
  double milliseconds;
  double mean;  ///< Of the distances, or of the variances.
};

// Uniform floats that the peer can make too.
Buffer<float> Samples(const Executor& executor, const Row& row, unsigned seed) {
  std::vector<float> values(row.count * row.dimension);
  auto next = static_cast<std::uint32_t>(seed * values.size());
  for (float& value : values) {
    std::uint32_t bits = next++;
    for (const std::uint32_t multiplier : {0x9E3779B1U, 0x85EBCA6BU, 0xC2B2AE35U}) {
      bits *= multiplier;
      bits ^= bits >> 15U;
    }
    value = static_cast<float>(bits >> 8U) / (1U << 24U);
  }
  return {executor, values};
}

// Samples and distances lie on the back end. Neighbours come to the host.
Figures Measure(const Executor& executor, const Row& row) {
  constexpr int kRounds = 3;
  const Location location = executor.backend() == Backend::Cuda ? Location::Device : Location::Host;
  const bool twoSets = row.kind == "pairs" || row.kind == "nearest";
  const Buffer<float> references = Samples(executor, row, 0);
  const Buffer<float> queries = twoSets ? Samples(executor, row, 1) : Buffer<float>();
  Geometry grid;
  grid.size = {row.count, row.kind == "pairs" ? row.count : 1, 1};
  Buffer<float> distances(executor, grid.Voxels());
  executor.Wait();
  const ImageView reference = ViewOfRows(references.data(), row.count, row.dimension, location);
  const ImageView query = ViewOfRows(queries.data(), row.count, row.dimension, location);
  const MutableImageView output = MutableViewOf(distances.data(), grid, location);
  Distribution distribution = EstimateDistribution(reference);
  Figures figures{};
  if (row.kind == "estimate") {
    figures.milliseconds = Milliseconds(kRounds, [&] { distribution = EstimateDistribution(reference); });
    for (std::size_t i = 0; i < distribution.covariance.size(); i += row.dimension + 1) {
      figures.mean += distribution.covariance[i] / row.dimension;
    }
  } else if (row.kind == "nearest") {
    std::vector<MahalanobisNeighbour> nearest;
    figures.milliseconds =
        Milliseconds(kRounds, [&] { nearest = MahalanobisNeighbours(query, reference, distribution); });
    for (const MahalanobisNeighbour& neighbour : nearest) {
      figures.mean += neighbour.distance / static_cast<double>(row.count);
    }
  } else {
    figures.milliseconds = Milliseconds(kRounds, [&] {
      twoSets ? MahalanobisPairDistances(query, reference, distribution, output)
              : MahalanobisDistances(reference, distribution, output);
    });
    const std::vector<float> values = distances.ToVector();
    figures.mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  }
  return figures;
}

void BenchmarkMahalanobis(Table& table) {
  const Executor executor({});
  std::vector<Row> rows{{"estimate", 1 << 24, 3},  {"estimate", 1 << 20, 32},  {"estimate", 1 << 18, 256},
                        {"distances", 1 << 24, 3}, {"distances", 1 << 20, 32}, {"distances", 1 << 18, 256},
                        {"pairs", 1 << 14, 3},     {"pairs", 1 << 14, 256},    {"nearest", 1 << 17, 3},
                        {"nearest", 1 << 15, 32}};
  std::string request;
  for (Row& row : rows) {
    row.count /= executor.backend() == Backend::Cuda ? 1 : 8;
    request += Concat(request.empty() ? "" : ",", row.kind, ":", row.count, ":", row.dimension);
  }
  std::istringstream peer(RunCupy("mahalanobis", request).out);
  for (const Row& row : rows) {
    const Figures ours = Measure(executor, row);
    const std::string name = Concat("Mahalanobis ", row.kind, ", ", row.count, " x ", row.dimension);
    if (Figures cupy{}; !(peer >> cupy.milliseconds >> cupy.mean)) {
      table.Note(name, ours.milliseconds, "ms");
    } else if (std::abs(ours.mean / cupy.mean - 1) < 1e-8) {
      table.Faster(name, ours.milliseconds, "ms", {"CuPy", cupy.milliseconds, true}, 1.5);
    } else {
      throw Error(Concat(name, " gives a mean of ", ours.mean, ", and CuPy ", cupy.mean, "."));
    }
  }
}

const BenchmarkGroup mahalanobis("mahalanobis", BenchmarkMahalanobis);

}  // namespace
}  // namespace cudafilters::mahalanobis_benchmark
