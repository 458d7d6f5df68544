#include "core/template/group.h"

#include <set>

#include "core/base/eigenvalues.h"
#include "core/base/launch.h"
#include "core/formats/files.h"
#include "core/image/backend_choice.h"
#include "core/image/fill.h"
#include "core/image/grids.h"
#include "core/image/masked_image.h"
#include "core/template/template_kernels.h"

namespace cudafilters {

Member Survey(const ImageView& image, const Context& context) {
  const Context settled = Settle(context, JobCost{3e-8 * ValuesIn(image)}.With(image));
  const Executor executor(settled);
  const MaskedImage checked(executor, image, {}, "group's");
  Member member{image.name, image.geometry};
  member.isCt = IsCt(image, settled);
  // Ridler and Calvard's threshold, which does not depend on how much background there is.
  averaging::SurveyVoxel survey{checked.image().pixels(), DenseStrides(image.geometry.size),
                                checked.statistics().lowest};
  for (int step = 0; step < 4; ++step) {
    const auto [sums, counts, hash] = ReduceVoxels(executor, image.geometry.size, survey);
    member.fingerprint = hash;
    const double background = sums[0] / counts[0];
    const double foreground = sums[1] / counts[1];
    member.level = foreground - std::min(background, 0.0);
    survey.threshold = (background + foreground) / 2;
  }
  return member;
}

namespace averaging {

Affine MeanPose(const std::vector<Affine>& poses, const Vec3& centre, int dimension) {
  const double share = 1 / static_cast<double>(poses.size());
  Mat3 turns = Diagonal({});
  Mat3 stretch = Diagonal({});
  Vec3 shift;
  for (const Affine& pose : poses) {
    const Mat3 turn = NearestRotation(pose.linear);
    turns = turns + share * turn;
    stretch = stretch + share * (Transposed(turn) * pose.linear);
    shift = shift + share * (pose(centre) - centre);
  }
  if (dimension == 2) {
    stretch[2][2] = 1;
  }
  const Mat3 turn = BestRotation(turns, dimension);
  const bool agree = Trace(Transposed(turn) * turns) > 1 + 2 * std::cos(kPi / 6);
  return AboutCentre(agree ? turn * stretch : stretch, centre, shift);
}

Geometry CommonGrid(const std::vector<Geometry>& grids, const std::vector<Affine>& poses, const Geometry& axes) {
  Geometry grid = grids.front();
  grid.origin = grid.IndexToPhysical().offset;
  grid.start = {};
  if (std::all_of(grids.begin(), grids.end(), [&](const Geometry& other) { return IsSameGrid(grid, other); })) {
    return grid;
  }
  const bool parallel = std::all_of(grids.begin(), grids.end(), [&](const Geometry& other) {
    const Mat3 difference = other.direction - grid.direction;
    return Trace(difference * Transposed(difference)) < 1e-8;
  });
  const Mat3 direction = parallel ? grid.direction : axes.direction;
  grid.direction = (Determinant(direction) < 0 ? -1 : 1) * NearestRotation(direction);
  Vec3 first;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    std::array<std::vector<double>, 3> found;  // The low ends, the negated high ends, and the spacings.
    for (std::size_t i = 0; i < grids.size(); ++i) {
      const Affine toAxes = Affine{Transposed(grid.direction), {}} * Inverse(poses[i]);
      const Mat3 edges = toAxes.linear * grids[i].direction;
      const Vec3& along = edges[axis];
      const auto nearest = static_cast<int>(std::max_element(along.entries.begin(), along.entries.end(),
                                                             [](double a, double b) { return a * a < b * b; }) -
                                            along.entries.begin());
      const double spacing = grids[i].spacing[nearest];
      const double half = Norm(Column(edges, nearest)) * spacing * static_cast<double>(grids[i].size[nearest]) / 2;
      const double middle = toAxes(grids[i].Centre())[axis];
      found[0].push_back(middle - half);
      found[1].push_back(-middle - half);
      found[2].push_back(spacing);
    }
    const auto median = [&](int which) {
      std::sort(found[which].begin(), found[which].end());
      return found[which][(grids.size() - 1) / 2];
    };
    const double low = median(0);
    const double high = -median(1);
    grid.spacing[axis] = median(2);
    grid.size[axis] = axes.size[axis] == 1 ? 1 : std::max<std::int64_t>(std::llround((high - low) / median(2)), 1);
    first[axis] = (low + high - static_cast<double>(grid.size[axis] - 1) * grid.spacing[axis]) / 2;
  }
  grid.origin = grid.direction * first;
  if (grid.dimension == 2) {
    grid.direction[2][2] = 1;
  }
  return grid;
}

std::vector<std::string> FolderNames(const std::vector<Member>& members) {
  std::vector<std::vector<std::string>> paths;
  for (const Member& member : members) {
    std::vector<std::string>& parts = paths.emplace_back();
    for (const std::filesystem::path& part : std::filesystem::path(member.name).lexically_normal().relative_path()) {
      if (const std::size_t visible = part.string().find_first_not_of('.'); visible != std::string::npos) {
        parts.push_back(part.string().substr(visible));
      }
    }
    parts.resize(std::max<std::size_t>(parts.size(), 1), "image");
    parts.back() = formats::WithExtension(parts.back(), "");
  }
  const std::size_t distinct = std::set(paths.begin(), paths.end()).size();
  std::vector<std::string> names(members.size());
  for (std::size_t depth = 1; depth == 1 || (std::set(names.begin(), names.end()).size() < distinct && depth < 64);
       ++depth) {
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (depth <= paths[i].size()) {
        names[i] = paths[i][paths[i].size() - depth] + (depth > 1 ? "_" : "") + names[i];
      }
    }
  }
  std::set<std::string> taken{outputs::kTemplate, outputs::kCheckpoint, outputs::kReport};
  for (std::string& name : names) {
    const std::string stem = name;
    for (int number = 2; !taken.insert(LowerCase(name)).second; ++number) {
      name = Concat(stem, "_", number);
    }
  }
  return names;
}

}  // namespace averaging
}  // namespace cudafilters
