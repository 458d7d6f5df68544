#include "core/sets/count_matrix.h"

#include "core/sets/cost_model.h"

namespace cudafilters::sets {

CountMatrix::CountMatrix(const Executor& executor, const SetsView& first, const std::optional<SetsView>& second,
                         const IntersectionSettings& settings)
    : executor_(executor), settings_(settings) {
  constexpr std::int64_t kLongestSide = 65536;
  if (settings.blockSide < 0 || settings.blockSide > kLongestSide) {
    throw InputError(Concat("The side of a block cannot be ", settings.blockSide, "; give 1 to ", kLongestSide,
                            ", or 0 to have it chosen."));
  }
  collections_ = Collection::Load(executor, first, second);
  settings_.tensorCores =
      settings.tensorCores && executor.Dispatch([](const auto& on) { return HasBitTensorCores(on); });
  if (settings.method == IntersectionMethod::Auto) {
    settings_.method = ChooseMethod(executor, settings_.tensorCores, collections_.front(), collections_.back());
  }
  // Made now, so that blocks are sized by the memory that is left.
  if (settings_.method == IntersectionMethod::Dense) {
    collections_.front().AsBits();
    collections_.back().AsBits();
  } else {
    settings_.tensorCores = false;
    collections_.front().AsLists();
    collections_.back().AsIndex();
  }
}

IntersectionSummary CountMatrix::Summary() const {
  return {collections_.front().sizes(), collections_.back().sizes(), settings_.method,
          settings_.tensorCores,        executor_.backend(),         executor_.DeviceName()};
}

// Dense blocks are squares, so that one can mirror another. Sparse blocks are whole rows, as the index lists them.
CountMatrix::Shape CountMatrix::BlockShape(bool buffered) const {
  const bool dense = settings_.method == IntersectionMethod::Dense;
  const auto shapeFor = [&](std::int64_t side) {
    return dense ? Shape{std::min(side, rows()), std::min(side, columns())}
                 : Shape{std::clamp<std::int64_t>(side * side / columns(), 1, rows()), columns()};
  };
  if (settings_.blockSide != 0) {
    return shapeFor(settings_.blockSide);
  }
  const bool host = executor_.backend() == Backend::Host;
  // A block is the unit of progress and cancellation too, so it should not take much over a second.
  const double mostWordPairs = host ? 0x1p34 : 0x1p40;
  const auto suits = [&](const Shape& shape) {
    const std::int64_t cells = shape.rows * shape.columns;
    return (!dense ||
            static_cast<double>(cells) * static_cast<double>(collections_.front().words()) <= mostWordPairs) &&
           (!buffered || Fits(executor_, 3 * cells * sizeof(std::uint32_t)));
  };
  constexpr std::int64_t kShortestSide = 64;
  std::int64_t side = host ? 2048 : buffered ? 8192 : 16384;
  while (side > kShortestSide && !suits(shapeFor(side))) {
    side /= 2;
  }
  return shapeFor(side);
}

void CountMatrix::Walk(const Shape& shape, const std::function<void(const CountBlock&)>& compute) const {
  const std::string stage = "Intersecting the sets";
  std::int64_t done = 0;
  executor_.Progress(0, stage);
  for (std::int64_t top = 0; top < rows(); top += shape.rows) {
    for (std::int64_t left = Mirrors() ? top : 0; left < columns(); left += shape.columns) {
      const CountBlock block{top, left, std::min(shape.rows, rows() - top), std::min(shape.columns, columns() - left),
                             nullptr};
      compute(block);
      executor_.Wait();
      done += block.rows * block.columns * (Mirrors() && left != top ? 2 : 1);
      executor_.Progress(static_cast<double>(done) / static_cast<double>(rows() * columns()), stage);
    }
  }
}

void CountMatrix::Multiply(const CountBlock& block, const CountRows& counts, const CountRows& mirror) {
  Collection& first = collections_.front();
  Collection& second = collections_.back();
  const auto height = static_cast<int>(block.rows);
  const auto width = static_cast<int>(block.columns);
  if (settings_.method == IntersectionMethod::Dense) {
    const DenseProduct product{
        first.AsBits().From(block.firstRow), second.AsBits().From(block.firstColumn), height, width, counts, mirror};
    executor_.Dispatch([&](const auto& on) { MultiplyDense(on, product, settings_.tensorCores); });
  } else {
    const SparseProduct product{first.AsLists().From(block.firstRow), second.AsIndex(), height, width, counts};
    executor_.Dispatch([&](const auto& on) { MultiplySparse(on, product); });
  }
}

void CountMatrix::Fill(const CountRows& whole) {
  const auto from = [&](std::int64_t row, std::int64_t column) { return CountRows{whole[row] + column, whole.stride}; };
  Walk(BlockShape(false), [&](const CountBlock& block) {
    Multiply(block, from(block.firstRow, block.firstColumn),
             Mirrors() ? from(block.firstColumn, block.firstRow) : CountRows{});
  });
}

void CountMatrix::ForEachBlock(const Visit& visit) {
  const Shape shape = BlockShape(true);
  Buffer<std::uint32_t> counts(executor_, shape.rows * shape.columns);
  Buffer<std::uint32_t> mirrored(executor_, Mirrors() && shape.rows < rows() ? counts.size() : 0);
  const auto show = [&](const CountBlock& block) {
    visit({block, settings_.measure, collections_.front().residentSizes(), collections_.back().residentSizes()});
  };
  Walk(shape, [&](const CountBlock& block) {
    const bool diagonal = block.firstRow == block.firstColumn;
    const CountRows mirror{diagonal ? counts.data() : mirrored.data(), block.rows};
    Multiply(block, {counts.data(), block.columns}, Mirrors() ? mirror : CountRows{});
    show({block.firstRow, block.firstColumn, block.rows, block.columns, counts.data()});
    if (Mirrors() && !diagonal) {
      show({block.firstColumn, block.firstRow, block.columns, block.rows, mirrored.data()});
    }
  });
}

void CountMatrix::ForEachHostBlock(const Visit& visit) {
  if (executor_.backend() == Backend::Host) {
    return ForEachBlock(visit);
  }
  Buffer<std::uint32_t> downloaded;
  ForEachBlock([&](const ScoredBlock& scores) {
    CountBlock block = scores.block;
    const auto cells = static_cast<std::size_t>(block.rows * block.columns);
    if (downloaded.size() < cells) {
      downloaded = Buffer<std::uint32_t>(executor_.host(), cells);
    }
    executor_.Dispatch(
        [&](const auto& on) { CopyOut(on, downloaded.data(), block.counts, cells * sizeof(std::uint32_t)); });
    block.counts = downloaded.data();
    visit({block, scores.measure, collections_.front().sizes().data(), collections_.back().sizes().data()});
  });
}

}  // namespace cudafilters::sets
