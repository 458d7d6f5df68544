#include "core/registration/guidance.h"

#include <map>
#include <numeric>

#include "core/base/quasi_random.h"
#include "core/deformable/landmarks.h"
#include "core/pose/fit.h"
#include "core/resampling/resample.h"
#include "core/resampling/transform_points.h"

namespace cudafilters {
namespace {

std::string NameOf(const std::vector<Landmark>& landmarks, std::size_t index) {
  return landmarks[index].name.empty() ? Concat(index + 1) : landmarks[index].name;
}

// Landmarks in another frame or unit lie far outside. One just beyond an edge is still of use.
void RequireOnImages(const ImagePair& images) {
  if (images.landmarks.size() > kMostLandmarks) {
    throw InputError(Concat("There are ", images.landmarks.size(), " landmarks; give at most ", kMostLandmarks, "."));
  }
  for (const auto& [role, image, point] : {std::tuple("fixed", &images.fixed, &Landmark::fixed),
                                           std::tuple("moving", &images.moving, &Landmark::moving)}) {
    const Geometry& grid = image->geometry;
    std::size_t outside = 0;
    for (std::size_t index = 0; index < images.landmarks.size(); ++index) {
      const Vec3& place = images.landmarks[index].*point;
      if (!std::isfinite(Norm(place))) {
        throw InputError(Concat("The ", role, " landmark '", NameOf(images.landmarks, index),
                                "' is not finite; give it a place, or leave it out."));
      }
      const Vec3 off = Diagonal(grid.spacing) * grid.PhysicalToIndex().linear * (place - grid.Centre());
      const auto beyond = [&](int axis) {
        return std::abs(off[axis]) > 0.5 * SidesOf(grid)[axis] + 0.1 * RadiusOf(grid);
      };
      outside += beyond(0) || beyond(1) || beyond(2) ? 1 : 0;
    }
    if (2 * outside > images.landmarks.size()) {
      throw InputError(Concat("Most ", role, " landmarks lie outside ",
                              Describe(Concat("the ", role, " image"), *image),
                              "; give LPS millimetres, and the fixed ones first."));
    }
  }
}

struct LabelMap {
  struct Region {
    Vec3 sum;
    double voxels = 0;
    std::uint8_t grey = 0;
  };

  LabelMap(const ImageView& view, const std::string& role, int dimension, const Context& context) {
    constexpr std::size_t kMostLabels = 4096;
    const std::string subject = Describe(role, view);
    Validate(view.geometry, subject);
    if (view.geometry.dimension != dimension || view.pixels.components != 1) {
      throw InputError(Concat(subject, " is not a ", dimension, "D map with one label a voxel; give one that is."));
    }
    labels.resize(view.geometry.Voxels());
    Resample(view, MutableViewOf(labels.data(), view.geometry), {{}, Interpolation::Nearest}, context);
    for (std::size_t offset = 0; offset < labels.size(); ++offset) {
      if (labels[offset] == 0) {
        continue;
      }
      if (labels[offset] != std::floor(labels[offset]) || regions.size() > kMostLabels) {
        throw InputError(
            Concat(subject, " is no label map; give whole numbers, and at most ", kMostLabels, " different ones."));
      }
      Region& region = regions[labels[offset]];
      region.sum = region.sum + ToVec3(IndexAt(static_cast<std::int64_t>(offset), view.geometry.size));
      ++region.voxels;
    }
  }

  std::vector<std::uint8_t> Drawn() const {
    std::vector<std::uint8_t> greys(labels.size());
    std::transform(labels.begin(), labels.end(), greys.begin(),
                   [&](double label) { return label == 0 ? 0 : regions.at(label).grey; });
    return greys;
  }

  std::vector<double> labels;
  std::map<double, Region> regions;
};

std::vector<double> Misses(const Affine& map, const std::vector<Vec3>& from, const std::vector<Vec3>& to) {
  std::vector<double> misses(from.size());
  std::transform(from.begin(), from.end(), to.begin(), misses.begin(),
                 [&](const Vec3& a, const Vec3& b) { return Norm(map(a) - b); });
  return misses;
}

}  // namespace

bool GuidedPose::Rejects(const Affine& other) const {
  const auto misfit = [&](const Affine& map) {
    const std::vector<double> misses = Misses(map, from, to);
    return std::accumulate(misses.begin(), misses.end(), 0.0) / static_cast<double>(misses.size());
  };
  return misfit(other) > 2 * misfit(transform) + slack;
}

Guidance::Guidance(const ImagePair& images, const Context& context) : images_(images), context_(context) {
  RequireOnImages(images);
  if (!images.guideLabels) {
    return;
  }
  const int dimension = images.fixed.geometry.dimension;
  const Context quiet{context.backend, context.stream, context.threads, {}, context.cancelled};
  LabelMap fixed(images.guideLabels->fixed, "The fixed guide", dimension, quiet);
  LabelMap moving(images.guideLabels->moving, "The moving guide", dimension, quiet);
  for (auto& [label, region] : fixed.regions) {
    if (const auto other = moving.regions.find(label); other != moving.regions.end()) {
      // Steps of the golden ratio keep labels that follow each other far apart, and all clear of the background.
      const double turn = std::fmod(0.618034 * static_cast<double>(centres_.size()), 1.0);
      region.grey = other->second.grey = static_cast<std::uint8_t>(255 - 160 * turn);
      centres_.push_back(
          {images.guideLabels->fixed.geometry.IndexToPhysical()((1 / region.voxels) * region.sum),
           images.guideLabels->moving.geometry.IndexToPhysical()((1 / other->second.voxels) * other->second.sum)});
    }
  }
  if (centres_.empty()) {
    throw InputError("The two guides have no label in common; give each structure the same number in both.");
  }
  drawn_ = {fixed.Drawn(), moving.Drawn()};
}

std::optional<GuidedPose> Guidance::Pose(const Affine& start, TransformModel model) const {
  const std::vector<Landmark>& guides = images_.landmarks.empty() ? centres_ : images_.landmarks;
  if (guides.empty()) {
    return {};
  }
  const Geometry& grid = images_.moving.geometry;
  const double radius =
      std::min(RadiusOf(grid), RadiusOf(images_.fixed.geometry) * Magnification(start, grid.dimension));
  // A centre of a label that one field of view cuts is a rough guide.
  GuidedPose pose{start, {}, {}, (images_.landmarks.empty() ? 0.25 : 0.1) * radius};
  for (const Landmark& guide : guides) {
    pose.from.push_back(guide.fixed);
    pose.to.push_back(guide.moving);
  }
  // A few guides would make a wild shear, which the images find better. Guides that lie near one line leave the turn
  // about it as in the start.
  const auto fit = [&](std::vector<Vec3> from, const std::vector<Vec3>& to) {
    std::transform(from.begin(), from.end(), from.begin(), start);
    return FitPose(from, to, std::min(model, TransformModel::Similarity), grid.dimension, std::pow(0.05 * radius, 2)) *
           start;
  };
  for (pose.transform = fit(pose.from, pose.to); pose.from.size() > 3;) {
    // A stray drags the fit towards itself, so the worst is judged by the fit of the others.
    const std::vector<double> misses = Misses(pose.transform, pose.from, pose.to);
    const std::ptrdiff_t worst = std::max_element(misses.begin(), misses.end()) - misses.begin();
    GuidedPose rest = pose;
    rest.from.erase(rest.from.begin() + worst);
    rest.to.erase(rest.to.begin() + worst);
    rest.transform = fit(rest.from, rest.to);
    if (Norm(rest.transform(pose.from[worst]) - pose.to[worst]) <=
        StrayLimit(Misses(rest.transform, rest.from, rest.to), radius)) {
      break;
    }
    pose = std::move(rest);
  }
  return pose;
}

std::optional<Channel> Guidance::channel() const {
  if (!images_.guideLabels) {
    return {};
  }
  return Channel{ViewOf(drawn_[0].data(), images_.guideLabels->fixed.geometry),
                 ViewOf(drawn_[1].data(), images_.guideLabels->moving.geometry), images_.guideLabels->weight};
}

void Guidance::Report(const Geometry& region, RegistrationResult& result) const {
  const std::vector<Landmark>& landmarks = images_.landmarks;
  if (landmarks.empty()) {
    return;
  }
  std::vector<Vec3> from;
  std::vector<Vec3> to;
  for (const Landmark& landmark : landmarks) {
    from.push_back(landmark.fixed);
    to.push_back(landmark.moving);
  }
  const std::vector<double> misses =
      Misses({}, TransformPoints(result.chain, from, {result.backend, context_.stream, context_.threads, {}, {}}), to);
  const double radius = RadiusOf(region) * Magnification(result.transform, region.dimension);
  const double limit = StrayLimit(misses, radius);
  for (std::size_t index = 0; index < landmarks.size(); ++index) {
    result.landmarks.push_back({NameOf(landmarks, index), misses[index], misses[index] > limit});
  }
  const double far = StrayLimit({0}, radius);
  if (3 * std::count_if(misses.begin(), misses.end(), [&](double miss) { return miss > far; }) >
      static_cast<std::ptrdiff_t>(misses.size())) {
    result.verdict.doubts.emplace_back("many landmarks end far from their partners");
  }
}

RegistrationSettings WithLinearStart(RegistrationSettings settings, const ImageView& fixed, const Context& context) {
  constexpr int kDraws = 2000;
  if (!settings.initialWarp) {
    return settings;
  }
  const Geometry& grid = fixed.geometry;
  Validate(grid, Describe("The fixed image", fixed));
  std::vector<Vec3> points(kDraws);
  for (int draw = 0; draw < kDraws; ++draw) {
    // From the middle, since a warp means little in the air about a body.
    const Vec3 share = Vec3{{0.15, 0.15, 0.15}} + 0.7 * HashedPoint(draw);
    points[draw] = grid.IndexToPhysical()(Diagonal(ToVec3(grid.size) - Vec3{{1, 1, 1}}) * share);
  }
  const Context quiet{context.backend, context.stream, context.threads, {}, context.cancelled};
  settings.initial = FitPose(points, TransformPoints(*settings.initialWarp, points, quiet), TransformModel::Affine,
                             grid.dimension, 1e-6 * std::pow(RadiusOf(grid), 2));
  if (!IsInvertible(settings.initial)) {
    throw InputError("The initial transform is singular or not finite; give one that can be inverted.");
  }
  settings.transform = Deforms(settings.transform) ? settings.transform : TransformModel::Deformable;
  return settings;
}

}  // namespace cudafilters
