#include "core/linear/missing.h"

#include "core/base/launch.h"
#include "core/base/quasi_random.h"
#include "core/convolution/pyramid.h"
#include "core/image/masked_image_kernels.h"
#include "core/linear/cuts.h"
#include "core/resampling/resident_resample.h"

namespace cudafilters {
namespace {

void LeaveOutCuts(MaskedImage& image, const Surround& surround, const std::optional<Rim>& rim) {
  Blank blank = surround.As(Blank::Kind::Cut);
  for (const HalfSpace& cut : FindFlatCuts(surround, image.image().geometry().size)) {
    blank.cuts[blank.cutCount++] = cut;
  }
  blank.rim = rim.value_or(Rim{});
  if (blank.cutCount > 0 || rim) {
    image.LeaveOut(blank);
  }
}

void LeaveOutPadding(MaskedImage& image, const Surround& surround, const std::optional<Rim>& rim) {
  constexpr double kLeastAirShare = 0.25;
  if (!surround.HasOutline()) {
    return;
  }
  const auto air = std::count_if(surround.outline.begin(), surround.outline.end(),
                                 [&](const OutlinePoint& point) { return point.mean <= surround.dark; });
  if (static_cast<double>(air) < kLeastAirShare * static_cast<double>(surround.outline.size())) {
    LeaveOutCuts(image, surround, rim);
  } else {
    image.LeaveOut(surround.As(Blank::Kind::Padding));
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
  const double length = surround.Length(grid);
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
  const auto tissue = [&](double value) { return about.IsTissue(value); };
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
  meeting.darkening /= std::max<double>(meeting.covered, Surround::kFewestOutlinePoints);
  meeting.covered /= std::max<double>(seen, Surround::kFewestOutlinePoints);
  return meeting;
}

// The whole voxels by which one grid lies within the other: by the headers if one is a crop, and else in its middle.
Vec3 GridShift(const ResidentPair& pair) {
  const Affine stated = pair.IndexMap({});
  const Vec3 excess = ToVec3(pair.moving.image().geometry().size) - ToVec3(pair.fixed.image().geometry().size);
  Vec3 shift;
  for (int axis = 0; axis < 3; ++axis) {
    const double whole = std::round(stated.offset[axis]);
    const bool cropped = excess[axis] != 0 && std::abs(stated.offset[axis] - whole) < 0.01;
    shift[axis] = cropped ? whole : std::trunc(excess[axis] / 2);
  }
  return shift;
}

// The part of the fixed outline at which the moving image ends too, on the same voxel.
struct Coincidence {
  Coincidence(const ResidentPair& pair, const Surround& fixed, const Surround& moving) : shift(GridShift(pair)) {
    if (!fixed.HasOutline() || !moving.HasOutline()) {
      return;
    }
    std::vector<Vec3> looks;
    for (const OutlinePoint& point : fixed.outline) {
      Vec3 index = Widened(point.index) + shift;
      looks.push_back(index);
      index[point.face / 2] += point.face % 2 == 0 ? -1 : 1;
      looks.push_back(index);
    }
    const std::vector<double> values = pair.moving.ValuesAt(looks);
    std::size_t seen = 0;
    for (std::size_t at = 0; at < values.size(); at += 2) {
      seen += std::isnan(values[at] + values[at + 1]) ? 0 : 1;
      if (!std::isnan(values[at]) && !IsBlank(values[at], moving.value) && IsBlank(values[at + 1], moving.value)) {
        points.push_back(fixed.outline[at / 2]);
      }
    }
    share = static_cast<double>(points.size()) / static_cast<double>(std::max(seen, Surround::kFewestOutlinePoints));
  }

  Vec3 shift;
  std::vector<OutlinePoint> points;
  double share = 0;
};

}  // namespace

void LeaveOutPadding(MaskedImage& image) {
  LeaveOutPadding(image, Surround(image), {});
}

bool LeaveOutPadding(ResidentPair& pair) {
  constexpr double kLeastCoincidence = 0.25;
  const Surround fixed(pair.fixed);
  const Surround moving(pair.moving);
  const auto rims = FindSharedRim(fixed, pair.fixed.image().geometry(), moving, pair.moving.image().geometry());
  LeaveOutPadding(pair.fixed, fixed, rims[0]);
  LeaveOutPadding(pair.moving, moving, rims[1]);
  return Coincidence(pair, fixed, moving).share > kLeastCoincidence;
}

// A motion of a tenth of a voxel would take a tenth of a subject's own outline onto other voxels.
bool OutlineStaysBehind(const ResidentPair& pair, const Affine& linear) {
  constexpr double kLeastMotion = 0.1;
  constexpr double kClearMotion = 0.6;
  const Coincidence same(pair, Surround(pair.fixed), Surround(pair.moving));
  const Affine map = pair.IndexMap(linear);
  double motion = 0;
  for (const OutlinePoint& point : same.points) {
    const Vec3 index = Widened(point.index);
    motion += std::min(std::abs((map(index) - index - same.shift)[point.face / 2]), 1.0) /
              static_cast<double>(same.points.size());
  }
  return motion > std::min(kLeastMotion + 3 * (1 - same.share), kClearMotion);
}

void LeaveOutBlank(ResidentPair& pair) {
  for (MaskedImage* image : {&pair.fixed, &pair.moving}) {
    if (const Surround surround(*image); !surround.rays.empty()) {
      image->LeaveOut({Blank::Kind::Padding, surround.value});
    }
  }
}

void RestoreSharedOutline(ResidentPair& pair, const Affine& linear) {
  constexpr double kLeastShared = 0.5;
  const auto restore = [](MaskedImage& padded, const MaskedImage& other, const Affine& toPadded) {
    if (padded.blank().kind == Blank::Kind::Padding && !other.blank().AllMissing() &&
        Meet(other, Surround(other), padded, Surround(padded), toPadded).shared > kLeastShared) {
      padded.LeaveOut({});
      LeaveOutCuts(padded, Surround(padded), {});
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

std::optional<LoneOutline> FindBitten(const ResidentPair& pair, const Affine& linear) {
  const Surround ofFixed(pair.fixed);
  const Surround ofMoving(pair.moving);
  for (const bool fixed : {true, false}) {
    const std::vector<HalfSpace> bites = fixed ? FindBites(pair.fixed, ofFixed, pair.moving, ofMoving, Inverse(linear))
                                               : FindBites(pair.moving, ofMoving, pair.fixed, ofFixed, linear);
    if (!bites.empty()) {
      const Blank& own = (fixed ? pair.fixed : pair.moving).blank();
      Blank blank = own.kind == Blank::Kind::Cut ? own : (fixed ? ofFixed : ofMoving).As(Blank::Kind::Cut);
      for (auto bite = bites.begin(); bite != bites.end() && blank.cutCount < Blank::kMostCuts; ++bite) {
        blank.cuts[blank.cutCount++] = *bite;
      }
      return LoneOutline{fixed ? &ResidentPair::fixed : &ResidentPair::moving, blank, false};
    }
  }
  return {};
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
      tissue += std::fmax(pair[0], pair[1]) > range.low + 2 * Surround::kDarkShare * range.Width() ? 1 : 0;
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
