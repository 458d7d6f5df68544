#pragma once

#include "core/sets/collection.h"
#include "core/sets/products.h"
#include "core/sets/scoring.h"

namespace cudafilters::sets {

/// The matrix of one call: its sets are loaded and its method is chosen, and it is computed a block at a time.
class CountMatrix {
 public:
  using Visit = std::function<void(const ScoredBlock&)>;

  CountMatrix(const Executor& executor, const SetsView& first, const std::optional<SetsView>& second,
              const IntersectionSettings& settings);

  std::int64_t rows() const { return collections_.front().count(); }
  std::int64_t columns() const { return collections_.back().count(); }
  bool IsSymmetric() const { return collections_.size() == 1; }
  IntersectionSummary Summary() const;

  /// Writes every count straight to `whole`, in the back end's memory.
  void Fill(const CountRows& whole);
  /// Visits blocks that cover the matrix once, in the back end's memory.
  void ForEachBlock(const Visit& visit);
  /// The same in host memory.
  void ForEachHostBlock(const Visit& visit);

 private:
  struct Shape {
    std::int64_t rows;
    std::int64_t columns;
  };

  Shape BlockShape(bool buffered) const;
  /// Whether the blocks below the diagonal are made as the mirrors of those above.
  bool Mirrors() const { return IsSymmetric() && settings_.method == IntersectionMethod::Dense; }
  /// Calls `compute` with each block that is no mirror, without its counts, and reports progress.
  void Walk(const Shape& shape, const std::function<void(const CountBlock&)>& compute) const;
  void Multiply(const CountBlock& block, const CountRows& counts, const CountRows& mirror);

  const Executor& executor_;
  IntersectionSettings settings_;  ///< With the choices made.
  std::vector<Collection> collections_;
};

}  // namespace cudafilters::sets
