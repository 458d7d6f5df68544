#include "core/points/cloud.h"

#include "core/base/quasi_random.h"
#include "core/points/point_kernels.h"
#include "core/points/point_loops.h"

namespace cudafilters::matching {
namespace {

struct Numbered {
  Point point;
  int number;
};

// Splits a run across its widest axis, so that its first `half` points lie on one side.
void Split(Numbered* begin, Numbered* end, std::int64_t half) {
  if (end - begin <= half) {
    return;
  }
  Point low = begin->point;
  Point high = low;
  for (const Numbered* item = begin; item != end; ++item) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], item->point[axis]);
      high[axis] = std::max(high[axis], item->point[axis]);
    }
  }
  const Point widths{high[0] - low[0], high[1] - low[1], high[2] - low[2]};
  const auto axis = std::max_element(widths.begin(), widths.end()) - widths.begin();
  std::nth_element(begin, begin + half, end,
                   [axis](const Numbered& a, const Numbered& b) { return a.point[axis] < b.point[axis]; });
}

// Afterwards every aligned run of a power of two points is a cell of a k-d tree.
void SortIntoCells(const Host& host, std::vector<Numbered>& items) {
  const auto count = static_cast<std::int64_t>(items.size());
  std::int64_t span = 1;
  while (span < count) {
    span *= 2;
  }
  for (; span > 2; span /= 2) {
    const std::int64_t perTask = std::max<std::int64_t>(span, 2048);
    ParallelFor(host, DivideUp(count, perTask), [&](std::int64_t task) {
      for (std::int64_t first = task * perTask; first < std::min(count, (task + 1) * perTask); first += span) {
        Split(items.data() + first, items.data() + std::min(count, first + span), span / 2);
      }
    });
  }
}

// The point of a run that is nearest to the run's mean. Unlike the mean, it lies on the surface that was sampled.
std::int64_t MostCentral(const std::vector<Point>& points, std::int64_t begin, std::int64_t end) {
  Vec3 sum;
  for (std::int64_t i = begin; i < end; ++i) {
    sum = sum + Widened(points[i]);
  }
  const Point mean = Narrowed((1 / static_cast<double>(end - begin)) * sum);
  const auto nearer = [&](const Point& a, const Point& b) { return SquaredDistance(a, mean) < SquaredDistance(b, mean); };
  return std::min_element(points.begin() + begin, points.begin() + end, nearer) - points.begin();
}

template <std::size_t N>
std::vector<Packed<N>> Pack(const std::vector<std::array<float, N>>& values, float filler) {
  std::array<float, N> missing{};
  missing.fill(filler);
  std::vector<Packed<N>> packs((values.size() + kFan - 1) / kFan);
  for (std::size_t i = 0; i < packs.size() * kFan; ++i) {
    packs[i / kFan].Set(static_cast<int>(i % kFan), i < values.size() ? values[i] : missing);
  }
  return packs;
}

// The median of `measure` over some of the points.
template <class Measure>
double MedianOver(const std::vector<Point>& points, std::size_t most, const Measure& measure) {
  std::vector<float> values(std::min(points.size(), most));
  RunRange(0, static_cast<std::int64_t>(values.size()),
           [&](std::int64_t i) { values[i] = measure(points[points.size() <= most ? i : Hash(i) % points.size()]); });
  return Quantile(values, 0.5);
}

double MedianVariance(const std::vector<Symmetric>& covariances, int dimension) {
  std::vector<float> traces;
  for (std::size_t i = 0; i < covariances.size(); i += 1 + covariances.size() / 4096) {
    traces.push_back(covariances[i][0] + covariances[i][1] + covariances[i][2]);
  }
  return Quantile(traces, 0.5) / static_cast<double>(dimension);
}

}  // namespace

Level::Level(const Executor& executor, std::vector<Point> points, const std::vector<Symmetric>& covariances,
             int halvings)
    : points_(std::move(points)),
      halvings_(halvings),
      shape_(static_cast<std::int64_t>(points_.size())),
      hostLeaves_(Pack(points_, kNowhere)),
      hostNodes_(shape_.nodes) {
  const std::vector<LeafCovariances> packed = Pack(covariances, 0);
  Tree tree = HostTree();
  tree.covariances = packed.empty() ? nullptr : packed.data();
  FitTrees(executor.host(), tree, hostNodes_.data(), 1);
  leaves_ = {executor, hostLeaves_};
  nodes_ = {executor, hostNodes_};
  covariances_ = {executor, packed};
  const double squared = MedianOver(points_, 255, [&](const Point& p) { return NearestSquared(tree, p, 0); });
  spacing_ = squared < kFarthest * kFarthest ? std::sqrt(squared) : 0;
}

double Level::Density(double scale) const {
  const Tree tree = HostTree();
  const auto variance = static_cast<float>(scale * scale);
  return MedianOver(points_, 63, [&](const Point& p) {
    EuclideanSums sums;
    VisitNearLeaves(
        tree, p, [&](float /*theirs*/) { return kCutoff * kCutoff * variance; },
        [&](int leaf) { sums.AddLeaf(p, tree.leaves[leaf], {}, 1 / variance); });
    return sums.Total(0);
  });
}

Cloud::Cloud(const Executor& executor, const PointInput& input, const Affine& map, double unit,
             const CovarianceSource& source)
    : executor_(executor), points_(input.points.size()), order_(input.points.size()) {
  const Bulk bulk = BulkOf(input.points, map);
  const Mat3 shrink = Diagonal({{1 / unit, 1 / unit, input.dimension == 3 ? 1 / unit : 1}});
  toFrame_ = Affine{shrink, -1 * (shrink * bulk.centre)} * map;
  radius_ = bulk.radius / unit;

  const auto count = static_cast<std::int64_t>(points_.size());
  std::vector<Numbered> items(count);
  ForEach(executor.host(), count,
          [&](std::int64_t i) { items[i] = {Narrowed(toFrame_(input.points[i])), static_cast<int>(i)}; });
  SortIntoCells(executor.host(), items);
  covariances_.resize(source.used && source.neighbours == 0 ? count : 0);
  ForEach(executor.host(), count, [&](std::int64_t i) {
    points_[i] = items[i].point;
    order_[i] = items[i].number;
    if (!covariances_.empty()) {
      covariances_[i] = Narrowed(Carried(input.CovarianceOf(order_[i]), toFrame_.linear));
    }
  });
  if (source.used && source.neighbours > 0) {
    EstimateFromNeighbours(source.neighbours, input.dimension);
  }
  variance_ = source.used ? MedianVariance(covariances_, input.dimension) : 0;
}

void Cloud::EstimateFromNeighbours(int neighbours, int dimension) {
  const int count = Whole().count();
  Buffer<Symmetric> estimates(executor_, count);
  ForEachPoint(executor_, count, EstimateCovariances{Whole().tree(), std::min(neighbours, count), estimates.data()});
  covariances_ = estimates.ToVector();
  // Neighbours on a plane or a line give a singular covariance.
  const auto least = static_cast<float>(std::max(0.003 * MedianVariance(covariances_, dimension), 1e-12));
  for (Symmetric& covariance : covariances_) {
    for (int axis = 0; axis < dimension; ++axis) {
      covariance[axis] += least;
    }
  }
  levels_[0].reset();
}

const Level& Cloud::Halved(int halvings) const {
  std::unique_ptr<Level>& level = levels_[halvings];
  if (level == nullptr) {
    const auto count = static_cast<std::int64_t>(points_.size());
    const std::int64_t run = std::int64_t{1} << halvings;
    std::vector<Point> points(DivideUp(count, run));
    std::vector<Symmetric> covariances(covariances_.empty() ? 0 : points.size());
    const auto choose = [&](std::int64_t i) {
      const std::int64_t chosen = MostCentral(points_, i * run, std::min(count, (i + 1) * run));
      points[i] = points_[chosen];
      if (!covariances.empty()) {
        covariances[i] = covariances_[chosen];
      }
    };
    ForEachPoint(executor_.host(), DivideUp(count, run), choose, DivideUp(16384, run));
    level = std::make_unique<Level>(executor_, std::move(points), covariances, halvings);
  }
  return *level;
}

const Level& Cloud::AtMost(int count) const {
  int halvings = 0;
  while (DivideUp(static_cast<std::int64_t>(points_.size()), std::int64_t{1} << halvings) > count) {
    ++halvings;
  }
  return Halved(halvings);
}

const Level& Cloud::Resolving(double spacing, int least) const {
  const Level* level = &AtMost(least);
  while (level->halvings() > 0 && level->spacing() > spacing) {
    level = &Halved(level->halvings() - 1);
  }
  return *level;
}

void CheckNeighbours(int neighbours) {
  if (neighbours < 3 || neighbours > kMostNeighbours) {
    throw InputError(
        Concat("Covariances cannot be estimated from ", neighbours, " neighbours; choose 3 to ", kMostNeighbours, "."));
  }
}

}  // namespace cudafilters::matching
