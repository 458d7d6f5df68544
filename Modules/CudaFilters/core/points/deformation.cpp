#include "core/points/deformation.h"

#include "core/points/point_kernels.h"
#include "core/points/point_loops.h"
#include "core/resampling/prefilter.h"

namespace cudafilters::matching {
namespace {
double Tune(const char* n, double v) { const char* t = getenv(n); return t ? atof(t) : v; }

// The prior, in probe radii: how far displacements stay alike, how large they are, and how much of each point's own
// is not worth following.
const double kLength = Tune("LEN", 0.7);
const double kAmplitude = Tune("AMP", 0.1);
const double kRoughness = Tune("ROU", 0.007);

double SumOfProducts(const std::vector<Vec3>& a, const std::vector<Vec3>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    sum += Dot(a[i], b[i]);
  }
  return sum;
}

// A box around the probe's bulk, in its own coordinates, with a margin.
struct SplineGrid {
  SplineGrid(const Cloud& probe, int dimension) {
    const Affine toOwn = Inverse(probe.toFrame());
    low = high = toOwn.offset;
    for (const Point& point : probe.Whole().points()) {
      const Vec3 own = toOwn(Widened(point));
      for (int axis = 0; axis < dimension && Norm(Widened(point)) < 8 * probe.radius(); ++axis) {
        low[axis] = std::min(low[axis], own[axis]);
        high[axis] = std::max(high[axis], own[axis]);
      }
    }
    longest = std::max({high[0] - low[0], high[1] - low[1], high[2] - low[2]});
    const double cell = longest / (dimension == 3 ? 32 : 128);
    geometry.dimension = dimension;
    for (int axis = 0; axis < dimension; ++axis) {
      const double margin = kMargin * longest + 2 * cell;
      geometry.spacing[axis] = cell;
      geometry.origin[axis] = low[axis] - margin;
      geometry.size[axis] = static_cast<std::int64_t>(std::ceil((high[axis] - low[axis] + 2 * margin) / cell)) + 1;
    }
  }

  // 1 in and near the box, and 0 from the end of the margin on.
  double Fade(const Vec3& p) const {
    double fade = 1;
    for (int axis = 0; axis < geometry.dimension; ++axis) {
      const double outside = std::max(low[axis] - p[axis], p[axis] - high[axis]) / longest;
      const double t = std::clamp((kMargin - outside) / (kMargin - kUnfaded), 0.0, 1.0);
      fade *= t * t * (3 - 2 * t);
    }
    return fade;
  }

  static constexpr double kUnfaded = 0.1;
  static constexpr double kMargin = 0.5;
  Vec3 low;
  Vec3 high;
  double longest;
  Geometry geometry;
};

}  // namespace

Deformation::Deformation(const Executor& executor, const Cloud& probe, int mostCentres)
    : executor_(executor),
      probe_(probe),
      centres_(probe.AtMost(mostCentres)),
      centrePoints_(executor, centres_.points()),
      preconditioner_(executor.host(), centres_.points(), kLength),
      weights_(centres_.count()) {}

std::vector<Point> Deformation::SumAt(const Point* points, std::size_t count, const std::vector<Vec3>& weights) const {
  std::vector<Packed<3>> packed(centres_.tree().shape.leaves);
  for (int i = 0; i < centres_.count(); ++i) {
    packed[i / kFan].Set(i % kFan, Narrowed(weights[i]));
  }
  const Buffer<Packed<3>> resident(executor_, packed);
  Buffer<Point> sums(executor_, count);
  ForEachPointTeam(executor_, static_cast<std::int64_t>(count),
                   SumKernels{points, centres_.tree(), resident.data(), static_cast<float>(1 / kLength), sums.data()});
  return sums.ToVector();
}

std::vector<Vec3> Deformation::SumAtCentres(const std::vector<Vec3>& weights) const {
  const std::vector<Point> sums = SumAt(centrePoints_.data(), centrePoints_.size(), weights);
  std::vector<Vec3> widened(sums.size());
  std::transform(sums.begin(), sums.end(), widened.begin(), [](const Point& sum) { return Widened(sum); });
  return widened;
}

std::vector<Point> Deformation::At(const std::vector<Point>& points) const {
  const Buffer<Point> resident(executor_, points);
  return SumAt(resident.data(), points.size(), weights_);
}

// Solves (K + N) weights = goals, where K holds the kernels, a centre's goal is its displacement plus the shift that
// the matches of its cell ask for, and N is the uncertainty of that shift.
void Deformation::Update(const Level& level, const std::vector<Match>& matches, double weight, double stiffness, double tolerance) {
  const auto count = static_cast<std::size_t>(centres_.count());
  std::vector<Mat3> noises(count, 1e-3 * Mat3{});
  std::vector<Vec3> residuals(count);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const std::size_t centre = i >> (centres_.halvings() - level.halvings());
    noises[centre] = noises[centre] + weight * Widened(matches[i].curvature);
    residuals[centre] = residuals[centre] + weight * Widened(matches[i].pull);
  }
  std::vector<double> diagonal(count);
  for (std::size_t c = 0; c < count; ++c) {
    const Mat3 uncertainty = Inverse(noises[c]);
    noises[c] = (stiffness / (kAmplitude * kAmplitude)) * (uncertainty + kRoughness * kRoughness * Mat3{});
    residuals[c] = uncertainty * residuals[c] - noises[c] * weights_[c];
    diagonal[c] = std::cbrt(Determinant(noises[c]));
  }
  preconditioner_.SetDiagonal(diagonal);

  constexpr int kMostIterations = 200;
  std::vector<Vec3> directions = preconditioner_.Solve(residuals);
  double energy = SumOfProducts(residuals, directions);
  // The energy estimates a norm of the error that bounds its squared displacement at every point.
  for (int iteration = 0; iteration < kMostIterations && energy > tolerance * tolerance; ++iteration) {
    executor_.ThrowIfCancelled();
    std::vector<Vec3> images = SumAtCentres(directions);
    for (std::size_t c = 0; c < count; ++c) {
      images[c] = images[c] + noises[c] * directions[c];
    }
    const double curvature = SumOfProducts(directions, images);
    if (!(curvature > 0)) {
      break;
    }
    for (std::size_t c = 0; c < count; ++c) {
      weights_[c] = weights_[c] + (energy / curvature) * directions[c];
      residuals[c] = residuals[c] - (energy / curvature) * images[c];
    }
    const std::vector<Vec3> preconditioned = preconditioner_.Solve(residuals);
    const double before = std::exchange(energy, SumOfProducts(residuals, preconditioned));
    for (std::size_t c = 0; c < count; ++c) {
      directions[c] = preconditioned[c] + (energy / before) * directions[c];
    }
  }
}

double Deformation::LeastJacobian(const Affine& pose, int dimension) const {
  constexpr double kStep = 0.01;
  std::vector<Point> stencil;
  for (const Point& centre : centres_.points()) {
    for (int side = 0; side < 2 * dimension; ++side) {
      stencil.push_back(Narrowed(Widened(centre) + (side % 2 == 0 ? kStep : -kStep) * Mat3{}[side / 2]));
    }
  }
  const std::vector<Point> shifts = At(stencil);
  double least = kInfinity;
  for (auto shift = shifts.begin(); shift != shifts.end();) {
    Mat3 columns = Transposed(pose.linear);
    for (int axis = 0; axis < dimension; ++axis, shift += 2) {
      columns[axis] = columns[axis] + (0.5 / kStep) * (Widened(shift[0]) - Widened(shift[1]));
    }
    least = std::min(least, Determinant(columns) / Determinant(pose.linear));
  }
  return least;
}

TransformChain Deformation::ToSpline(const Affine& pose, int dimension) const {
  const SplineGrid grid(probe_, dimension);
  const Index3& size = grid.geometry.size;
  const std::int64_t nodes = Product(size);
  const Affine toOwn = grid.geometry.IndexToPhysical();
  std::vector<Point> points(nodes);
  for (std::int64_t node = 0; node < nodes; ++node) {
    points[node] = Narrowed(probe_.toFrame()(toOwn(ToVec3(IndexAt(node, size)))));
  }
  const std::vector<Point> shifts = At(points);
  const Mat3 back = Inverse(pose.linear * probe_.toFrame().linear);

  const auto coefficients = std::make_shared<std::vector<double>>(nodes * dimension);
  std::vector<double> values(nodes);
  std::vector<double> filtered(nodes);
  for (int axis = 0; axis < dimension; ++axis) {
    for (std::int64_t node = 0; node < nodes; ++node) {
      values[node] = grid.Fade(toOwn(ToVec3(IndexAt(node, size)))) * Dot(back[axis], Widened(shifts[node]));
    }
    resampling::Prefilter(executor_.host(), ViewOf(values.data(), grid.geometry).pixels, size, 3, filtered.data());
    for (std::int64_t node = 0; node < nodes; ++node) {
      (*coefficients)[node * dimension + axis] = filtered[node];
    }
  }
  const Pixels pixels{coefficients->data(), PixelType::Float64, DenseStrides(size, dimension), dimension};
  return TransformChain::BSpline({pixels, grid.geometry}, 3, coefficients);
}

double Deform(const Problem& problem, const Affine& pose, double stiffness, Deformation& deformation) {
  // A supple deformation also slides along a surface after the gaps in its sampling. So it follows stiffer ones, and
  // has to fit clearly better to replace them.
  const std::array kStiffenings{Tune("S1", 64.0), Tune("S2", 8.0), 1.0};
  const double kRequiredGain = Tune("GAIN", 0.92);
  const int kCoolingSteps = Tune("STEPS", 20);
  const int kSteps = kCoolingSteps + Tune("FINAL", 6);
  const Level& probe = problem.probe.AtMost(8192);
  const double to = problem.Limited(std::max(Tune("TO", 0.25) * problem.target.Whole().spacing(), 0.01));
  double from = std::max(problem.Limited(std::max(Tune("FROM", 0.15), problem.initialScale)), to);
  CorrespondenceCache cache(problem, problem.rule);
  double toBeat = kInfinity;
  double bestScale = to;
  std::vector<Vec3> best = deformation.weights();
  double done = 0;
  for (const double stiffening : kStiffenings) {
    double scale = from;
    for (int step = 0; step < kSteps; ++step) {
      const Correspondences& shared =
          cache.Share(scale, probe, problem.TargetAt(scale), {pose}, deformation.At(probe.points()));
      // Points within a scale of each other see the same part of the target, so together they count as one.
      deformation.Update(probe, shared.matches().ToVector(), 1 / probe.Density(scale), stiffening * stiffness, Tune("TOL", 0.05) * scale);
      scale = step < kCoolingSteps
                  ? scale * std::pow(to / from, 1.0 / kCoolingSteps)
                  : problem.Limited(std::clamp(scale * ScaleChange(shared.Sum(problem.dimension)[0]), to / 2, 3 * to));
      done += 1.0 / (kSteps * kStiffenings.size());
      problem.executor.Progress(0.65 + 0.3 * done, "deforming");
    }
    from = std::max(Tune("RE", 0.6) * from, to);
    toBeat *= kRequiredGain;
    const double misfit = problem.Fits(probe, {pose}, deformation.At(probe.points()))[0].misfit;
    if (getenv("V")) printf("[%.4f] ", misfit);
    if (misfit < toBeat) {
      toBeat = misfit;
      bestScale = scale;
      best = deformation.weights();
    }
  }
  deformation.weights() = best;
  return bestScale;
}

}  // namespace cudafilters::matching
