#include "Examples/head_phantom.h"

#include "core/base/launch.h"
#include "core/base/quasi_random.h"

namespace cudafilters {
namespace {

enum class Tissue { Air, Scalp, Bone, Fluid, Grey, White, Lesion };

constexpr std::array<std::array<float, 7>, 2> kBrightness{{
    {0, 900, 90, 170, 480, 720, 330},  // T1
    {0, 420, 60, 980, 560, 350, 820},  // T2
}};

// 1 on the surface of an ellipsoid, and 0 at its centre.
double Depth(const Vec3& point, const Vec3& centre, const Vec3& radii) {
  const Vec3 d = point - centre;
  return Norm({{d[0] / radii[0], d[1] / radii[1], d[2] / radii[2]}});
}

// A wave from -1 to 1 with a period of 4, made of parabolas.
double Wave(double x) {
  const double phase = 4 * Fraction(x / 4) - 2;
  return phase * (2 - std::abs(phase));
}

Tissue TissueAt(const Vec3& p) {
  const Vec3 mirrored{{std::abs(p[0]), p[1], p[2]}};
  if (Depth(mirrored, {{30, -72, -28}}, {{12, 12, 12}}) < 1) {
    return Tissue::Fluid;
  }
  const double head = Depth({{p[0] * (1 - p[1] / 900), p[1], p[2]}}, {}, {{74, 94, 74}});
  if (head > 1) {
    return Depth(p, {{0, -88, -30}}, {{10, 16, 20}}) < 1 ? Tissue::Scalp : Tissue::Air;
  }
  if (head > 0.93) {
    return Tissue::Scalp;
  }
  if (head > 0.86 || p[2] < -42 - 0.3 * p[1]) {
    return Tissue::Bone;
  }
  if (Depth(p, {{33, 28, 4}}, {{9, 12, 10}}) < 1) {
    return Tissue::Lesion;
  }
  if (head > 0.83 || Depth(mirrored, {{11 + 0.004 * p[1] * p[1], -4, 6}}, {{7, 32, 11}}) < 1) {
    return Tissue::Fluid;
  }
  const double folds =
      Wave(p[0] / 6.1 + Wave(p[2] / 11)) * Wave(p[1] / 7.3 + 0.6 + Wave(p[0] / 13)) + 0.5 * Wave(p[2] / 5.7);
  return head + 0.13 * folds > 0.66 ? Tissue::Grey : Tissue::White;
}

}  // namespace

std::vector<float> HeadPhantom(const Geometry& grid, Contrast contrast, const Affine& pose) {
  constexpr std::array<Vec3, 4> kCorners{{{{1, 1, 1}}, {{1, -1, -1}}, {{-1, 1, -1}}, {{-1, -1, 1}}}};
  const Affine toHead = pose * grid.IndexToPhysical();
  const Mat3 quarter = Diagonal({{0.25, 0.25, grid.size[2] > 1 ? 0.25 : 0}});
  const auto series = static_cast<std::size_t>(contrast);
  std::vector<float> voxels(grid.Voxels());
  ForEachVoxel(Host{ResolveThreads(0)}, grid.size, [&](const Index3& voxel) {
    double sum = 0;
    for (const Vec3& corner : kCorners) {
      sum += kBrightness[series][static_cast<std::size_t>(TissueAt(toHead(ToVec3(voxel) + quarter * corner)))];
    }
    const std::int64_t offset = Offset(voxel, DenseStrides(grid.size));
    const double shading = 1 + toHead(ToVec3(voxel))[static_cast<int>(series)] / 1000;
    const double noise = 30 * (Dot(HashedPoint(2 * offset + series), {{1, 1, 1}}) - 1.5);
    voxels[offset] = sum > 0 ? static_cast<float>(std::abs(shading * sum / kCorners.size() + noise)) : 0;
  });
  return voxels;
}

Geometry CentredGrid(const Index3& size, const Vec3& spacing, int dimension) {
  Geometry grid;
  grid.dimension = dimension;
  grid.size = size;
  grid.spacing = spacing;
  grid.origin = -1 * grid.Centre();
  return grid;
}

}  // namespace cudafilters
