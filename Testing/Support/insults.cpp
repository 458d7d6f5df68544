#include "Testing/Support/insults.h"

#include <algorithm>
#include <numeric>

namespace cudafilters {
namespace {

template <class Change>
void ChangeVoxels(TestImage& scan, const Change& change) {
  scan = Generate(scan.geometry, [&](const Index3& voxel, const Vec3& point) {
    return change(scan.voxels[Offset(voxel, DenseStrides(scan.geometry.size))], point);
  });
}

}  // namespace

InsultedPair::InsultedPair(TestImage fixed, TestImage moving, bool warped, unsigned seed)
    : random_(seed), fixed_(std::move(fixed)), moving_(std::move(moving)), points_(BrightPoints(fixed_.view(), 11)) {
  const Geometry& grid = fixed_.geometry;
  const auto count = static_cast<double>(points_.size());
  const Vec3 centre = (1 / count) * std::accumulate(points_.begin(), points_.end(), Vec3{});
  Vec3 halfWidths{{1, 1, 1}};
  for (int axis = 0; axis < grid.dimension; ++axis) {
    double squares = 0;
    for (const Vec3& point : points_) {
      squares += std::pow(Dot(point - centre, Column(grid.direction, axis)), 2);
    }
    halfWidths[axis] = 2 * std::sqrt(squares / count);
  }
  toBody_ = Inverse(Affine{grid.direction * Diagonal(halfWidths), centre});
  motion_ = random_.Pose(random_.Uniform(0, 30), random_.Uniform(0, 30), centre, grid.dimension);
  if (warped) {
    moving_ = Rescan(moving_.view(), waves_.emplace(random_, 100, 3, grid.dimension), 0, 0, random_);
  }
}

template <class Kept>
void InsultedPair::Keep(TestImage& scan, const Kept& kept) {
  ChangeVoxels(scan, [&](float value, const Vec3& point) { return kept(toBody_(point)) ? value : 0; });
  points_.erase(
      std::remove_if(points_.begin(), points_.end(), [&](const Vec3& point) { return !kept(toBody_(point)); }),
      points_.end());
}

void InsultedPair::Add(Insult insult, double strength) {
  const int dimension = fixed_.geometry.dimension;
  TestImage& scan = random_.Uniform(0, 1) < 0.5 ? fixed_ : moving_;
  const Vec3 direction = random_.Direction(dimension);
  const auto inner = [&](const Vec3& point) { return Norm(point) < 1 - 0.3 * strength; };
  if (insult == Insult::Shading) {
    ChangeVoxels(scan, [&](float value, const Vec3& point) {
      return value * std::pow(36, 0.5 * strength * (std::clamp(Dot(direction, toBody_(point)) / 1.3, -1.0, 1.0) - 1));
    });
  } else if (insult == Insult::Wedges) {
    for (TestImage* each : {&fixed_, &moving_}) {
      // Real air has noise, and padding has none.
      const double noise = 0.02 * *std::max_element(each->voxels.begin(), each->voxels.end());
      if (&scan == each || strength > 0.5) {
        ChangeVoxels(*each, [&](float value, const Vec3&) { return value + noise * random_.Uniform(0.01, 1); });
      }
      const Vec3 normal = Normalized(direction + 0.1 * random_.Direction(dimension));
      const double offset = 0.9 - 0.5 * strength + random_.Uniform(-0.06, 0.06);
      Keep(*each, [&](const Vec3& point) { return Dot(normal, point) < offset; });
    }
  } else if (insult == Insult::Cylinder) {
    Keep(scan,
         [&](const Vec3& point) { return std::hypot(point[0] - 0.2 * direction[0], point[1]) < 1 - 0.4 * strength; });
  } else if (insult == Insult::Stripping) {
    Keep(scan, inner);
  } else {
    Keep(mask_.emplace(Generate(fixed_.geometry, [](auto...) { return 1; })), inner);
  }
}

ImagePair InsultedPair::images() const {
  return {fixed_.view(), ViewOf(moving_.voxels.data(), Moved(moving_.geometry, motion_)),
          mask_ ? std::optional(mask_->view()) : std::nullopt};
}

std::vector<Vec3> InsultedPair::Points() const {
  constexpr std::size_t kWanted = 2000;
  std::vector<Vec3> points;
  for (std::size_t index = 0; index < points_.size(); index += points_.size() / kWanted + 1) {
    points.push_back(points_[index]);
  }
  return points;
}

std::vector<Vec3> InsultedPair::Truth(const std::vector<Vec3>& points) const {
  std::vector<Vec3> truth = waves_ ? waves_->Origins(points) : points;
  std::transform(truth.begin(), truth.end(), truth.begin(), motion_);
  return truth;
}

double InsultedPair::VoxelsApart(const std::vector<Vec3>& a, const std::vector<Vec3>& b) const {
  const Mat3 toVoxels = fixed_.geometry.PhysicalToIndex().linear * Inverse(motion_.linear);
  double sum = 0;
  for (std::size_t index = 0; index < a.size(); ++index) {
    sum += Norm(toVoxels * (a[index] - b[index]));
  }
  return sum / static_cast<double>(a.size());
}

}  // namespace cudafilters
