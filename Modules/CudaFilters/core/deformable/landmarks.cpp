#include "core/deformable/landmarks.h"

#include "core/base/cholesky.h"
#include "core/base/launch.h"

namespace cudafilters {
namespace {

// How far a fixed point has yet to be displaced.
struct Miss {
  Vec3 point;
  Vec3 shift;
  double noise;  // Its variance, over that of the process.
};

// The heights of the Gaussians of a Gaussian process that follows the misses.
std::vector<Miss> Interpolating(std::vector<Miss> misses, double width) {
  const std::size_t count = misses.size();
  std::vector<double> matrix(count * count);
  std::vector<double> columns(3 * count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = i; j < count; ++j) {
      matrix[i * count + j] = std::exp(-0.5 * std::pow(Norm(misses[i].point - misses[j].point) / width, 2)) +
                              (i == j ? misses[i].noise : 0);
    }
    for (int axis = 0; axis < 3; ++axis) {
      columns[axis * count + i] = misses[i].shift[axis];
    }
  }
  cholesky::Factorize(matrix.data(), static_cast<int>(count));
  cholesky::Solve(matrix.data(), static_cast<int>(count), columns.data(), 3);
  for (std::size_t i = 0; i < count; ++i) {
    misses[i].shift = {{columns[i], columns[count + i], columns[2 * count + i]}};
  }
  return misses;
}

void Bend(const Executor& executor, const std::vector<Miss>& heights, double width, Field& field) {
  const Affine toWidths = Affine{Diagonal((1 / width) * field.grid.spacing), {}} * field.grid.PhysicalToIndex();
  std::vector<AddGaussians::Gaussian> gaussians;
  gaussians.reserve(heights.size());
  for (const Miss& height : heights) {
    gaussians.push_back({ToFloat3(toWidths(height.point)), ToFloat3(toWidths.linear * height.shift)});
  }
  const Buffer<AddGaussians::Gaussian> resident(executor, gaussians);
  ForEachVoxel(executor, field.grid.size,
               AddGaussians{resident.data(), static_cast<int>(gaussians.size()),
                            ToFloat3((1 / width) * field.grid.spacing), field.mutableView()});
}

class LandmarkStage final : public Stage {
 public:
  LandmarkStage(const std::vector<Landmark>& landmarks, const GuideConstants& constants, double reach)
      : landmarks_(landmarks), slack_(constants.slack), reach_(reach) {}

  std::string Name() const override { return "landmarks"; }
  double Bytes(const Scales& /*scales*/, std::size_t /*channels*/) const override { return 0; }
  double Work(const Scales& /*scales*/) const override { return 0; }

  Estimate Improve(Problem& problem, Estimate estimate) const override {
    const Executor& executor = problem.executor;
    const double radius = RadiusOf(problem.scales.region);
    if (!estimate.field) {
      estimate.field = ZeroField(executor, problem.channels.front().fixed.front().geometry);
    }
    const std::vector<Miss> heights = Interpolating(Misses(problem, estimate, radius), reach_ * radius);
    for (std::optional<Field>* field : {&estimate.field, &estimate.trend}) {
      if (*field) {
        Bend(executor, heights, reach_ * radius, **field);
      }
    }
    return estimate;
  }

 private:
  std::vector<Miss> Misses(const Problem& problem, const Estimate& estimate, double radius) const {
    const Field& field = estimate.field.value();
    std::vector<Float3> shifts;
    shifts.reserve(landmarks_.size());
    for (const Landmark& landmark : landmarks_) {
      shifts.push_back(ToFloat3(field.grid.PhysicalToIndex()(landmark.fixed)));
    }
    Buffer<Float3> sampled(problem.executor, shifts);
    ForEach(problem.executor, static_cast<std::int64_t>(shifts.size()),
            SampleDisplacement{field.view(), sampled.data()});
    shifts = sampled.ToVector();

    constexpr double kLeastNoise = 0.1;  // It keeps close landmarks that disagree from making a whirl.
    std::vector<Miss> misses;
    std::vector<double> lengths;
    for (std::size_t i = 0; i < shifts.size(); ++i) {
      const Vec3& point = landmarks_[i].fixed;
      const Vec3 shift = Inverse(estimate.linear)(landmarks_[i].moving) - point -
                         field.grid.IndexToPhysical().linear * Widened(shifts[i]);
      const double voxels = Norm(problem.scales.region.PhysicalToIndex().linear * shift);
      misses.push_back({point, shift, kLeastNoise + 1 / (1 + std::pow(voxels / slack_, 2))});
      lengths.push_back(Norm(shift));
    }
    const auto isStray = [limit = StrayLimit(lengths, radius)](const Miss& miss) { return Norm(miss.shift) > limit; };
    misses.erase(std::remove_if(misses.begin(), misses.end(), isStray), misses.end());
    return misses;
  }

  const std::vector<Landmark>& landmarks_;
  double slack_;
  double reach_;
};

}  // namespace

double StrayLimit(std::vector<double> misses, double radius) {
  constexpr double kMedians = 5;
  constexpr double kRadii = 0.2;
  const auto middle = misses.begin() + static_cast<std::ptrdiff_t>(misses.size() / 2);
  std::nth_element(misses.begin(), middle, misses.end());
  return std::max(kMedians * *middle, kRadii * radius);
}

double RadiusOf(const Geometry& grid) {
  return Norm(SidesOf(grid)) / std::sqrt(12.0);
}

std::unique_ptr<Stage> MakeLandmarkPull(const std::vector<Landmark>& landmarks, const GuideConstants& constants,
                                        double reach) {
  return std::make_unique<LandmarkStage>(landmarks, constants, reach);
}

}  // namespace cudafilters
