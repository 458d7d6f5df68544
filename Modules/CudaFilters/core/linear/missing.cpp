#include "core/linear/missing.h"

#include "core/base/launch.h"
#include "core/base/quasi_random.h"
#include "core/convolution/pyramid.h"
#include "core/image/masked_image_kernels.h"
#include "core/resampling/resident_resample.h"

namespace cudafilters {
namespace {

constexpr int kRays = OutlinePoint::kRaysAcross;
constexpr std::size_t kFewestOutlinePoints = 40;
constexpr double kDarkShare = 0.07;  // Of the range. Air is no brighter, and its noise at most twice as bright.

std::ptrdiff_t CountOf(const std::vector<double>& sample, double value) {
  return std::count_if(sample.begin(), sample.end(), [&](double voxel) { return IsBlank(voxel, value); });
}

// An image's blank, and the rays that end on its outline.
struct Surround {
  explicit Surround(const MaskedImage& image) {
    constexpr double kLeastShare = 0.005;
    const Vec3 last = ToVec3(image.image().geometry().size) - Vec3{{1, 1, 1}};
    std::vector<Vec3> corners;
    for (int corner = 0; corner < 8; ++corner) {
      corners.push_back(Diagonal(last) * ToVec3(IndexAt(corner, {2, 2, 2})));
    }
    std::vector<double> others = image.SortedSample();
    auto most = static_cast<std::ptrdiff_t>(kLeastShare * static_cast<double>(others.size()));
    for (const double corner : image.ValuesAt(corners)) {
      if (const std::ptrdiff_t count = IsBlank(corner, value) ? 0 : CountOf(others, corner); count > most) {
        most = count;
        value = corner;
      }
    }
    value = image.blank().kind == Blank::Kind::Background ? value : image.blank().value;
    others.erase(std::remove_if(others.begin(), others.end(), [&](double voxel) { return IsBlank(voxel, value); }),
                 others.end());
    if (others.empty()) {
      return;
    }
    const IntensityRange range = RobustRange(others, image.statistics().Range());
    dark = range.low + kDarkShare * range.Width();
    bright = range.low + 2 * kDarkShare * range.Width();
    const bool white = value > range.high - kDarkShare * range.Width();
    // A drawing or a label map has little but its outline to go by, and a slide has no air to tell its glass from.
    const bool drawn = 3 * CountOf(others, others[others.size() / 2]) > static_cast<std::ptrdiff_t>(others.size());
    if (!std::isnan(value) && !drawn && !white && !image.blank().AllMissing()) {
      rays = image.Outline(value);
      std::copy_if(rays.begin(), rays.end(), std::back_inserter(outline), [&](const OutlinePoint& ray) {
        return ray.found && !image.blank().IsMissingAt(Widened(ray.index));
      });
    }
  }

  bool HasOutline() const { return outline.size() >= kFewestOutlinePoints; }

  // A plain crop or pad leaves its last voxel as bright as the one before, and in a thin stack every slice counts.
  Blank As(Blank::Kind kind) const {
    constexpr double kLeastStep = 0.85;
    std::array<Vec3, 2> sums{};
    for (const OutlinePoint& point : outline) {
      for (int depth = 0; depth < 2 && std::isfinite(point.mean); ++depth) {
        sums[depth][point.face / 2] += point.steps[depth];
      }
    }
    Blank blank{kind, value};
    for (int axis = 0; axis < 3; ++axis) {
      blank.blended[axis] = sums[0][axis] <= kLeastStep * sums[1][axis];
    }
    return blank;
  }

  double value = kNaN;
  double dark = 0;    // Air is no brighter.
  double bright = 0;  // Nor is its noise brighter than this.
  std::vector<OutlinePoint> rays;
  std::vector<OutlinePoint> outline;
};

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

// Planes on which many of the outline's points lie. Anatomy may go on beyond one, as a forehead does above the corner
// that defacing cuts out. Each guess comes from three nearby rays.
std::vector<HalfSpace> FindCuts(const Surround& surround, const Index3& size) {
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

void LeaveOutCuts(MaskedImage& image, const Surround& surround) {
  Blank blank = surround.As(Blank::Kind::Cut);
  for (const HalfSpace& cut : FindCuts(surround, image.image().geometry().size)) {
    blank.cuts[blank.cutCount++] = cut;
  }
  if (blank.cutCount > 0) {
    image.LeaveOut(blank);
  }
}

// Shares of an image's outline, by what the other image has there.
struct Meeting {
  double covered = 0;    // Tissue goes on outside it. This is a share of the part that the other image sees.
  double shared = 0;     // The usable voxels end at it.
  double darkening = 0;  // No share: the mean contrast across the covered part, from -1 to 1 if it is black outside.
};

Meeting Meet(const MaskedImage& own, const Surround& surround, const MaskedImage& other, const Surround& about,
             const Affine& toOther) {
  constexpr int kLooks = 5;            // The first is inwards.
  constexpr double kLookApart = 0.02;  // Of the longest side of the outline's box.
  if (!surround.HasOutline()) {
    return {};
  }
  const Geometry& grid = own.image().geometry();
  double length = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = std::minmax_element(
        surround.outline.begin(), surround.outline.end(),
        [&](const OutlinePoint& a, const OutlinePoint& b) { return Widened(a.index)[axis] < Widened(b.index)[axis]; });
    length = std::max(length, Widened(high->index - low->index)[axis] * grid.spacing[axis]);
  }
  const Affine map = other.image().geometry().PhysicalToIndex() * toOther * grid.IndexToPhysical();
  std::vector<Vec3> looks;
  for (const OutlinePoint& point : surround.outline) {
    const int axis = point.face / 2;
    for (int look = 0; look < kLooks; ++look) {
      Vec3 index = Widened(point.index);
      index[axis] += (point.face % 2 == 0 ? -1 : 1) * (look == 0 ? -2 : 1) *
                     (1 + std::max(look, 1) * kLookApart * length / grid.spacing[axis]);
      looks.push_back(map(index));
    }
  }
  const std::vector<double> values = other.ValuesAt(looks);
  const double black = std::fmin(about.dark, about.value);
  double seen = 0;
  Meeting meeting;
  const auto tissue = [&](double value) { return value > about.bright && !IsBlank(value, about.value); };
  for (auto inside = values.begin(); inside != values.end(); inside += kLooks) {
    if (std::isnan(inside[1])) {
      meeting.shared += std::isnan(*inside) ? 0 : 1 / static_cast<double>(surround.outline.size());
    } else {
      ++seen;
      if (std::any_of(inside + 1, inside + kLooks, tissue)) {
        ++meeting.covered;
        const double within = std::max(*inside - black, 0.0);
        const double without = std::max(inside[1] - black, 0.0);
        meeting.darkening += within + without > 0 ? (within - without) / (within + without) : 0;
      }
    }
  }
  meeting.darkening /= std::max<double>(meeting.covered, kFewestOutlinePoints);
  meeting.covered /= std::max<double>(seen, kFewestOutlinePoints);
  return meeting;
}

}  // namespace

void LeaveOutPadding(MaskedImage& image) {
  constexpr double kLeastAirShare = 0.25;
  const Surround surround(image);
  if (!surround.HasOutline()) {
    return;
  }
  const auto air = std::count_if(surround.outline.begin(), surround.outline.end(),
                                 [&](const OutlinePoint& point) { return point.mean <= surround.dark; });
  if (static_cast<double>(air) < kLeastAirShare * static_cast<double>(surround.outline.size())) {
    LeaveOutCuts(image, surround);
  } else {
    image.LeaveOut(surround.As(Blank::Kind::Padding));
  }
}

void LeaveOutPadding(ResidentPair& pair) {
  LeaveOutPadding(pair.fixed);
  LeaveOutPadding(pair.moving);
}

void RestoreSharedOutline(ResidentPair& pair, const Affine& linear) {
  constexpr double kLeastShared = 0.5;
  const auto restore = [](MaskedImage& padded, const MaskedImage& other, const Affine& toPadded) {
    if (padded.blank().kind == Blank::Kind::Padding && !other.blank().AllMissing() &&
        Meet(other, Surround(other), padded, Surround(padded), toPadded).shared > kLeastShared) {
      padded.LeaveOut({});
      LeaveOutCuts(padded, Surround(padded));
    }
  };
  restore(pair.fixed, pair.moving, Inverse(linear));
  restore(pair.moving, pair.fixed, linear);
}

std::optional<LoneOutline> FindLoneOutline(const ResidentPair& pair, const Affine& linear, bool rough) {
  const Surround fixed(pair.fixed);
  const Surround moving(pair.moving);
  const Meeting ofFixed = Meet(pair.fixed, fixed, pair.moving, moving, linear);
  const Meeting ofMoving = Meet(pair.moving, moving, pair.fixed, fixed, Inverse(linear));
  // A rough pose covers much of the smaller of two outlines. One that has no counterpart is suspect on less.
  const double least = !rough ? 0.3 : fixed.HasOutline() && moving.HasOutline() ? 0.65 : 0.2;
  // Two outlines of one thing cross each other, so each is covered about as much as the other.
  const auto lone = [&](const Meeting& own, const Meeting& other) { return own.covered > least + 2 * other.covered; };
  constexpr double kLeastDarkening = 0.12;
  if (lone(ofFixed, ofMoving)) {
    return LoneOutline{&ResidentPair::fixed, {Blank::Kind::Stripped, fixed.value}, ofFixed.darkening > kLeastDarkening};
  }
  if (lone(ofMoving, ofFixed)) {
    return LoneOutline{
        &ResidentPair::moving, {Blank::Kind::Stripped, moving.value}, ofMoving.darkening > kLeastDarkening};
  }
  return {};
}

void LeaveOutLoneOutline(ResidentPair& pair, const Affine& linear) {
  if (const std::optional<LoneOutline> lone = FindLoneOutline(pair, linear)) {
    (pair.*lone->image).LeaveOut(lone->blank);
  }
}

bool EndsInTissue(const MaskedImage& image) {
  constexpr int kDraws = 6000;
  constexpr double kApart = 0.02;  // Of the side of the usable voxels' box.
  constexpr double kLeastShare = 0.12;
  const Vec3 first = ToVec3(image.statistics().first);
  const Vec3 last = ToVec3(image.statistics().last);
  if (image.statistics().usable == image.image().geometry().Voxels()) {
    return false;
  }
  std::vector<Vec3> neighbours;
  for (int draw = 0; draw < kDraws; ++draw) {
    Vec3 index = first + Diagonal(last - first) * HashedPoint(draw);
    const int axis = draw % 3;
    neighbours.push_back(index);
    index[axis] = std::min(index[axis] + std::max(kApart * (last[axis] - first[axis] + 1), 1.0), last[axis]);
    neighbours.push_back(index);
  }
  const std::vector<double> values = image.ValuesAt(neighbours);
  const IntensityRange range = RobustRange(image.SortedSample(), image.statistics().Range());
  double rim = 0;
  double tissue = 0;
  for (auto pair = values.begin(); pair != values.end(); pair += 2) {
    if (std::isnan(pair[0]) != std::isnan(pair[1])) {
      ++rim;
      tissue += std::fmax(pair[0], pair[1]) > range.low + 2 * kDarkShare * range.Width() ? 1 : 0;
    }
  }
  return tissue > kLeastShare * rim;
}

Volume StrippedAlike(const Executor& executor, const MaskedImage& whole, const MaskedImage& stripped,
                     const TransformChain& chain) {
  Volume volume = whole.ToVolume();
  Volume carried(executor, volume.geometry);
  ResampleSettings settings{chain, Interpolation::Nearest};
  settings.extrapolate = true;
  Resample(executor, stripped.image(),
           {executor, MutableViewOf(carried.voxels.data(), carried.geometry, LocationOf(executor)), "The outline"},
           settings);
  ForEach(executor, volume.geometry.Voxels(),
          CopyBlank{carried.voxels.data(), stripped.blank().value,
                    static_cast<float>(RobustRange(whole.SortedSample(), whole.statistics().Range()).low),
                    volume.voxels.data()});
  return volume;
}

}  // namespace cudafilters
