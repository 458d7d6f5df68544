#include "cli/slicer/foreground.h"

#include "core/convolution/convolution.h"

namespace cudafilters::cli::slicer {
namespace {

using Marks = std::vector<std::uint8_t>;

Index3 IndexOf(std::int64_t at, const Index3& size) {
  return {at % size[0], at / size[0] % size[1], at / size[0] / size[1]};
}

// Calls `visit(place, value)` for each finite voxel.
template <class Visit>
void ForEachValue(const io::Image& image, const Visit& visit) {
  const Pixels row{image.data(), image.type(), {1, 0, 0}};
  const std::int64_t voxels = image.geometry.Voxels();
  for (std::int64_t at = 0; at < voxels; ++at) {
    if (const double value = row.Load({at, 0, 0}); std::isfinite(value)) {
      visit(at, value);
    }
  }
}

std::pair<double, double> RangeOf(const io::Image& image) {
  std::pair range(HUGE_VAL, -HUGE_VAL);
  ForEachValue(image, [&](std::int64_t /*at*/, double value) {
    range = {std::min(range.first, value), std::max(range.second, value)};
  });
  return range;
}

Marks AboveOtsu(const io::Image& image) {
  constexpr int kBins = 128;
  const std::pair<double, double> range = RangeOf(image);
  if (!(range.first < range.second)) {
    throw InputError(Describe("The image", image.view()) + " is constant, so it has no foreground; check the file.");
  }
  Marks bins(image.geometry.Voxels());
  std::array<double, kBins> counts{};
  double count = 0;
  double sum = 0;
  ForEachValue(image, [&](std::int64_t at, double value) {
    const double share = (value / 2 - range.first / 2) / (range.second / 2 - range.first / 2);
    bins[at] = std::min(static_cast<int>(kBins * share), kBins - 1);
    ++counts[bins[at]];
    ++count;
    sum += bins[at];
  });
  std::pair<double, int> best;  // The variance between the classes, and the last dark bin.
  double dark = 0;
  double darkSum = 0;
  for (int bin = 0; bin < kBins - 1; ++bin) {
    dark += counts[bin];
    darkSum += bin * counts[bin];
    const double gap = (sum - darkSum) / (count - dark) - darkSum / dark;
    best = std::max(best, {dark * (count - dark) * gap * gap, bin});
  }
  for (std::uint8_t& bin : bins) {
    bin = bin > best.second ? 1 : 0;
  }
  return bins;
}

// Changes the mark `from` to `to` in all voxels that `seed` reaches through faces, and counts them.
std::int64_t Flood(Marks& marks, const Index3& size, std::int64_t seed, std::uint8_t from, std::uint8_t to) {
  const Index3 strides = DenseStrides(size);
  std::vector<std::int64_t> open;
  const auto enter = [&](std::int64_t at) {
    if (marks[at] == from) {
      marks[at] = to;
      open.push_back(at);
    }
  };
  std::int64_t count = 0;
  for (enter(seed); !open.empty(); ++count) {
    const std::int64_t at = open.back();
    open.pop_back();
    const Index3 index = IndexOf(at, size);
    for (int axis = 0; axis < 3; ++axis) {
      enter(index[axis] > 0 ? at - strides[axis] : at);
      enter(index[axis] + 1 < size[axis] ? at + strides[axis] : at);
    }
  }
  return count;
}

Marks Where(Marks marks, std::uint8_t mark) {
  for (std::uint8_t& value : marks) {
    value = value == mark ? 1 : 0;
  }
  return marks;
}

Marks LargestPart(Marks marks, const Index3& size) {
  std::pair<std::int64_t, std::int64_t> largest;  // Its count, and one of its voxels.
  for (std::int64_t at = 0; at < Product(size); ++at) {
    if (marks[at] == 1) {
      largest = std::max(largest, {Flood(marks, size, at, 1, 2), at});
    }
  }
  Flood(marks, size, largest.second, 2, 1);
  return Where(std::move(marks), 1);
}

// A hole is what no corner of the grid reaches.
Marks WithoutHoles(Marks marks, const Index3& size) {
  for (int corner = 0; corner < 8; ++corner) {
    const Index3 index{corner % 2 * (size[0] - 1), corner / 2 % 2 * (size[1] - 1), corner / 4 * (size[2] - 1)};
    Flood(marks, size, Offset(index, DenseStrides(size)), 0, 2);
  }
  return Where(Where(std::move(marks), 2), 0);
}

// Counts the marks under a ball. The counts are clamped, and rounding takes care of an FFT's noise.
Marks Dilated(const Marks& marks, const io::Image& image, double radius, const Context& context) {
  constexpr double kMostVoxels = 100;
  const Geometry& grid = image.geometry;
  Geometry box;
  box.dimension = grid.dimension;
  Vec3 reach;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    reach[axis] = std::ceil(radius / grid.spacing[axis]);
    if (!(reach[axis] >= 0 && reach[axis] <= kMostVoxels)) {
      throw InputError(Concat("A radius of ", radius, " is not from 0 to ", kMostVoxels, " voxels of '", image.name,
                              "'; change --ROIAutoClosingSize or --ROIAutoDilateSize."));
    }
    box.size[axis] = 2 * std::min(static_cast<std::int64_t>(reach[axis]), grid.size[axis] - 1) + 1;
  }
  const Mat3 toUnitBall = Inverse(Diagonal(reach + Vec3{{0.5, 0.5, 0.5}}));
  const io::Image ball = io::MakeImage(box, PixelType::Float32, [&](const Index3& index) {
    return Norm(toUnitBall * (ToVec3(index) - box.Centre())) <= 1 ? 1.0 : 0.0;
  });
  Marks counts(marks.size());
  Convolve(ViewOf(marks.data(), grid), ball.view(), MutableViewOf(counts.data(), grid),
           {ConvolutionMethod::Auto, ConvolutionBoundary::Zero}, context);
  return Where(Where(std::move(counts), 0), 0);
}

}  // namespace

io::Image FindForeground(const io::Image& image, double closing, double margin, const Context& context) {
  const Index3& size = image.geometry.size;
  const Marks grown = Dilated(LargestPart(AboveOtsu(image), size), image, closing, context);
  const Marks closed = Where(Dilated(Where(grown, 0), image, closing, context), 0);
  const Marks marks = Dilated(WithoutHoles(closed, size), image, margin, context);
  io::Image mask(image.geometry, PixelType::UInt8);
  std::copy(marks.begin(), marks.end(), reinterpret_cast<std::uint8_t*>(mask.data()));
  return mask;
}

Vec3 CentreOfMass(const io::Image& image, bool mask) {
  const double least = RangeOf(image).first;
  double mass = 0;
  Vec3 moment;
  ForEachValue(image, [&](std::int64_t at, double value) {
    const double weight = mask ? static_cast<double>(value != 0) : value - least;
    mass += weight;
    moment = moment + weight * ToVec3(IndexOf(at, image.geometry.size));
  });
  // The registration has the better words for an empty image.
  return mass > 0 ? image.geometry.IndexToPhysical()((1 / mass) * moment) : image.geometry.Centre();
}

}  // namespace cudafilters::cli::slicer
