#include "core/linear/cuts.h"

#include "core/base/extremes.h"
#include "core/base/quasi_random.h"

namespace cudafilters {
namespace {

constexpr int kRays = OutlinePoint::kRaysAcross;

// The plane, in voxel indices, that fits the points within `band` of `plane` best. Heights are taken along the axis
// that is nearest to its normal.
HalfSpace Refit(const HalfSpace& plane, const std::vector<OutlinePoint>& points, double band) {
  const auto& entries = plane.normal.entries;
  const auto up = static_cast<int>(
      std::max_element(entries.begin(), entries.end(), [](double a, double b) { return std::abs(a) < std::abs(b); }) -
      entries.begin());
  Mat3 products = 1e-6 * Mat3{};
  Vec3 heights;
  for (const OutlinePoint& point : points) {
    if (Vec3 at = Widened(point.index); std::abs(Dot(plane.normal, at) - plane.offset) < band) {
      const double height = std::exchange(at[up], 1);
      products = products + Outer(at, at);
      heights = heights + height * at;
    }
  }
  Vec3 normal = -1 * (Inverse(products) * heights);
  const double offset = -std::exchange(normal[up], 1);
  const double scale = (plane.normal[up] < 0 ? -1 : 1) / Norm(normal);
  return {scale * normal, scale * offset};
}

// The tissue of one image that lies well outside the other's outline.
struct Excess {
  // `own` lacks what `other` has.
  Excess(const MaskedImage& own, const Surround& surround, const MaskedImage& other, const Surround& about,
         const Affine& toOwn) {
    constexpr int kDraws = 8192;
    constexpr int kStepsOut = 6;
    const Geometry& grid = own.image().geometry();
    const Vec3 first = ToVec3(other.statistics().first);
    std::vector<Vec3> draws;
    for (int draw = 0; draw < kDraws; ++draw) {
      draws.push_back(first + Diagonal(ToVec3(other.statistics().last) - first) * HashedPoint(draw));
    }
    const std::vector<double> theirs = other.ValuesAt(draws);
    const Affine toIndex = grid.PhysicalToIndex();
    const Affine place = toOwn * other.image().geometry().IndexToPhysical();
    std::vector<Vec3> tissue;
    std::vector<Vec3> looks;
    for (int draw = 0; draw < kDraws; ++draw) {
      if (about.IsTissue(theirs[draw])) {
        looks.push_back(toIndex(tissue.emplace_back(place(draws[draw]))));
      }
    }
    const std::vector<double> mine = own.ValuesAt(looks);
    std::vector<Vec3> outside;
    for (std::size_t i = 0; i < tissue.size(); ++i) {
      if (IsBlank(mine[i], surround.value)) {
        outside.push_back(tissue[i]);
      } else if (!std::isnan(mine[i])) {
        centre = centre + tissue[i];
        ++shared;
      }
    }
    centre = (1 / std::max(shared, 1.0)) * centre;

    // The blank has to go on all about a point, and outwards, which that in a lung or a bowel does not.
    looks.clear();
    depth = kDepth * surround.Length(grid);
    for (const Vec3& point : outside) {
      for (int way = 0; way < kWays; ++way) {
        looks.push_back(toIndex(point + depth * Way(grid, way)));
      }
      for (int step = 0; step < kStepsOut; ++step) {
        looks.push_back(toIndex(point + ((step + 2) * depth) * Normalized(point - centre)));
      }
    }
    const std::vector<double> near = own.ValuesAt(looks);
    auto next = near.begin();
    for (const Vec3& point : outside) {
      if (std::all_of(next, next + kWays + kStepsOut,
                      [&](double voxel) { return std::isnan(voxel) || IsBlank(voxel, surround.value); })) {
        points.push_back(point);
      }
      next += kWays + kStepsOut;
    }
  }

  // Towards the faces, edges and corners of a cube on the grid's axes.
  static Vec3 Way(const Geometry& grid, int way) {
    return Normalized(grid.direction * (ToVec3(IndexAt(way < kWays / 2 ? way : way + 1, {3, 3, 3})) - Vec3{{1, 1, 1}}));
  }

  double Share() const { return static_cast<double>(points.size()) / std::max(shared, 1.0); }

  static constexpr int kWays = 26;
  static constexpr double kDepth = 0.05;  // Of the outline's length.
  double depth = 0;
  std::vector<Vec3> points;  // Physical ones of `own`, as is `centre`.
  Vec3 centre;               // Of the tissue that both show.
  double shared = 0;         // The number of draws in that.
};

struct Circle {
  Rim rim;
  Vec3 offset;  // From the middle of the grid. This and the radius are in physical units.
  double radius;
  double voxel;
};

// One on which much of the outline lies, with none beyond it.
std::optional<Circle> FindCircle(const Surround& surround, const Geometry& grid) {
  constexpr double kBand = 1.5;  // In voxels.
  // A body that only touches the circle has 1.7 times as many points, or more, in a band three times as wide.
  constexpr double kMostGrowth = 1.25;
  const bool flat = std::count(grid.size.begin(), grid.size.end(), 1) > 0;
  const double leastShare = flat ? 0.3 : 0.1;
  const Vec3 middle = 0.5 * (ToVec3(grid.size) - Vec3{{1, 1, 1}});
  for (int axis = 2; axis >= 0 && surround.HasOutline(); --axis) {
    Vec3 across = grid.spacing;
    across[axis] = 0;
    std::vector<Vec3> points;
    std::array<Extremes, 3> box;
    for (const OutlinePoint& point : surround.outline) {
      if (point.face / 2 != axis) {
        const Vec3& index = points.emplace_back(Widened(point.index));
        for (int each = 0; each < 3; ++each) {
          box[each].Merge({index[each], index[each]});
        }
      }
    }
    if (points.size() < Surround::kFewestOutlinePoints || (flat && grid.size[axis] > 1)) {
      continue;
    }
    const double band = kBand * std::max({across[0], across[1], across[2]});
    // Arcs of a circle are known by the middle of the grid, and a whole one anywhere by its own.
    for (const Vec3& centre :
         {middle, 0.5 * Vec3{{box[0].low + box[0].high, box[1].low + box[1].high, box[2].low + box[2].high}}}) {
      std::vector<double> radii(points.size());
      std::transform(points.begin(), points.end(), radii.begin(),
                     [&](const Vec3& point) { return Norm(Diagonal(across) * (point - centre)); });
      const double radius = *std::max_element(radii.begin(), radii.end());
      const auto share = [&](double depth) {
        return static_cast<double>(
                   std::count_if(radii.begin(), radii.end(), [&](double own) { return own > radius - depth; })) /
               static_cast<double>(radii.size());
      };
      if (radius > 6 * band && share(band) >= leastShare && share(3 * band) < kMostGrowth * share(band)) {
        return Circle{
            {centre, (1 / (radius - band)) * across}, Diagonal(across) * (centre - middle), radius, band / kBand};
      }
    }
  }
  return {};
}

}  // namespace

// Each guess comes from three nearby rays.
std::vector<HalfSpace> FindFlatCuts(const Surround& surround, const Index3& size) {
  constexpr int kApart = 3;
  constexpr double kBand = 0.8;  // In voxels.
  // A plane has no more points in a band three times as wide. A cylinder has 1.7 times as many.
  constexpr double kMostGrowth = 1.2;
  constexpr double kLeastShare = 0.025;
  constexpr double kFewestInLine = 4.5;  // In a flat image, where fewer rays line up by chance.
  if (!surround.HasOutline()) {
    return {};
  }
  const auto points = static_cast<double>(surround.outline.size());
  const int copies = std::count(size.begin(), size.end(), 1) > 0 ? kRays : 1;
  const double leastShare = std::max(kLeastShare, kFewestInLine * copies / points);
  std::vector<HalfSpace> cuts;
  for (int guess = 0; guess < 6 * (kRays / kApart) * (kRays / kApart) && cuts.size() < Blank::kMostCuts; ++guess) {
    const Index3 at = IndexAt(guess, {kRays / kApart, kRays / kApart, 6});
    const OutlinePoint* ray = &surround.rays[(at[2] * kRays + kApart * at[1]) * kRays + kApart * at[0]];
    const std::array corners{ray[0], ray[kApart - 1], ray[(kApart - 1) * kRays]};
    const Vec3 first = Widened(ray->index);
    if (!corners[0].found || !corners[1].found || !corners[2].found ||
        std::any_of(cuts.begin(), cuts.end(), [&](const HalfSpace& cut) { return cut.Holds(first); })) {
      continue;
    }
    const int axis = ray->face / 2;
    std::array<Vec3, 2> sides;
    for (int side = 0; side < 2; ++side) {
      sides[side] = Widened(corners[side + 1].index) - first;
      // A flat image has one voxel across, where the rays coincide.
      sides[side][(axis + 1 + side) % 3] += size[(axis + 1 + side) % 3] == 1 ? 1 : 0;
    }
    const Vec3 cross = (ray->face % 2 == 0 ? -1 : 1) * Cross(sides[0], sides[1]);
    if (Norm(cross) == 0) {
      continue;
    }
    HalfSpace plane{Normalized(cross), Dot(Normalized(cross), first)};
    const auto share = [&](double from, double to) {
      return static_cast<double>(std::count_if(surround.outline.begin(), surround.outline.end(),
                                               [&](const OutlinePoint& point) {
                                                 const double height =
                                                     Dot(plane.normal, Widened(point.index)) - plane.offset;
                                                 // Rays that graze the plane end on the sides of what it cuts.
                                                 return point.face == ray->face && height > from && height < to;
                                               })) /
             points;
    };
    if (share(-2 * kBand, 2 * kBand) < leastShare) {
      continue;
    }
    for (const double band : {2 * kBand, 1.5 * kBand, kBand}) {
      plane = Refit(plane, surround.outline, band);
    }
    const double on = share(-kBand, kBand);
    if (on >= leastShare && share(-4 * kBand, kBand) < kMostGrowth * on &&
        share(kBand, 4 * kBand) < (kMostGrowth - 1) * on) {
      cuts.push_back({plane.normal, plane.offset - kBand});
    }
  }
  return cuts;
}

std::array<std::optional<Rim>, 2> FindSharedRim(const Surround& first, const Geometry& firstGrid,
                                                const Surround& second, const Geometry& secondGrid) {
  constexpr double kMostGap = 0.4;  // In voxels.
  const std::optional<Circle> a = FindCircle(first, firstGrid);
  const std::optional<Circle> b = a ? FindCircle(second, secondGrid) : std::nullopt;
  if (!a || !b ||
      std::max(Norm(a->offset - b->offset), std::abs(a->radius - b->radius)) >
          kMostGap * std::max(a->voxel, b->voxel)) {
    return {};
  }
  return {a->rim, b->rim};
}

std::vector<HalfSpace> FindBites(const MaskedImage& own, const Surround& surround, const MaskedImage& other,
                                 const Surround& about, const Affine& toOwn) {
  constexpr double kLeastShare = 0.025;  // Of the shared tissue. Two whole heads or necks differ by up to 0.02.
  constexpr double kFewestDraws = 6;
  constexpr double kMostInReturn = 0.3;
  constexpr double kMostOutline = 0.45;
  constexpr double kCone = 0.7;  // The cosine of the angle that one bite may span, on either side.
  if (!surround.HasOutline()) {
    return {};
  }
  Excess excess(own, surround, other, about, toOwn);
  const double least = std::max(kLeastShare * excess.shared, kFewestDraws);
  // A limb that has moved, or a body of another shape, leaves tissue outside both outlines.
  if (static_cast<double>(excess.points.size()) < least ||
      (about.HasOutline() &&
       Excess(other, about, own, surround, Inverse(toOwn)).Share() > kMostInReturn * excess.Share())) {
    return {};
  }
  const Geometry& grid = own.image().geometry();
  std::vector<Vec3>& points = excess.points;
  std::vector<HalfSpace> bites;
  while (bites.size() < Blank::kMostCuts) {
    const auto split = [&](int way) {
      return std::partition(points.begin(), points.end(), [&](const Vec3& point) {
        return Dot(Normalized(point - excess.centre), Excess::Way(grid, way)) < kCone;
      });
    };
    std::array<std::ptrdiff_t, Excess::kWays> counts{};
    for (int way = 0; way < Excess::kWays; ++way) {
      counts[way] = points.end() - split(way);
    }
    const auto bite = split(static_cast<int>(std::max_element(counts.begin(), counts.end()) - counts.begin()));
    if (static_cast<double>(points.end() - bite) < least) {
      break;
    }
    Vec3 outwards;
    std::for_each(bite, points.end(), [&](const Vec3& point) { outwards = outwards + (point - excess.centre); });
    outwards = Normalized(outwards);
    const Vec3 deepest =
        *std::min_element(bite, points.end(), [&](const Vec3& a, const Vec3& b) { return Dot(outwards, a - b) < 0; });
    const Vec3 normal = Normalized(Transposed(grid.IndexToPhysical().linear) * outwards);
    bites.push_back({normal, Dot(normal, grid.PhysicalToIndex()(deepest - (2 * excess.depth) * outwards))});
    points.erase(bite, points.end());
  }
  // Otherwise the two differ in size.
  const auto lost = std::count_if(surround.outline.begin(), surround.outline.end(), [&](const OutlinePoint& point) {
    return std::any_of(bites.begin(), bites.end(),
                       [&](const HalfSpace& bite) { return bite.Holds(Widened(point.index)); });
  });
  return static_cast<double>(lost) < kMostOutline * static_cast<double>(surround.outline.size())
             ? bites
             : std::vector<HalfSpace>();
}

}  // namespace cudafilters
