#include "cli/moved_points.h"

#include "core/resampling/transform_points.h"

namespace cudafilters::cli {
namespace {

// A normal stays at right angles to the surface, so it is found from where two short tangents go.
std::vector<Vec3> MovedNormals(const io::PointList& set, const std::vector<Vec3>& moved, const TransformChain& chain,
                               const Context& context) {
  double extent = 0;
  for (const Vec3& point : set.points) {
    extent = std::max(extent, Norm(point - set.points[0]));
  }
  const double step = 1e-4 * (extent > 0 ? extent : 1);
  std::vector<Vec3> tips;
  for (std::size_t i = 0; i < set.normals.size(); ++i) {
    const Vec3 normal = Norm(set.normals[i]) > 0 ? Normalized(set.normals[i]) : Vec3{{0, 0, 1}};
    const Vec3 tangent = step * Normalized(Cross(normal, Mat3{}[std::abs(normal[0]) < 0.5 ? 0 : 1]));
    tips.push_back(set.points[i] + tangent);
    tips.push_back(set.points[i] + Cross(normal, tangent));
  }
  tips = TransformPoints(chain, tips, context);
  std::vector<Vec3> normals = set.normals;
  for (std::size_t i = 0; i < normals.size(); ++i) {
    if (const Vec3 across = Cross(tips[2 * i] - moved[i], tips[2 * i + 1] - moved[i]); Norm(across) > 0) {
      normals[i] = Norm(normals[i]) * Normalized(across);
    }
  }
  return normals;
}

}  // namespace

io::PointList Moved(io::PointList set, const TransformChain& chain, const Context& context) {
  std::vector<Vec3> moved = TransformPoints(chain, set.points, context);
  if (!set.normals.empty()) {
    set.normals = MovedNormals(set, moved, chain, context);
  }
  set.points = std::move(moved);
  return set;
}

}  // namespace cudafilters::cli
