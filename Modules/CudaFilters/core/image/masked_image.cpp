#include "core/image/masked_image.h"

#include <cstring>

#include "core/base/launch.h"
#include "core/image/grids.h"
#include "core/image/masked_image_kernels.h"

namespace cudafilters {

VoxelStatistics Measure(const Executor& executor, const Volume& volume) {
  return ReduceVoxels(executor, volume.geometry.size, MeasureVoxel{{volume.pixels()}});
}

std::string Checksum(const Executor& executor, const ResidentImage& image) {
  constexpr std::int64_t kDraws = 4096;
  const Index3& size = image.geometry().size;
  Buffer<double> drawn(executor, kDraws);
  ForEach(executor, kDraws, DrawVoxel{{image.pixels()}, {}, {size[0] - 1, size[1] - 1, size[2] - 1}, drawn.data()});
  std::uint64_t hash = 0;
  for (const double value : drawn.ToVector()) {
    const float plain = std::isnan(value) || value == 0 ? 0 : static_cast<float>(value);
    std::uint32_t bits = 0;
    std::memcpy(&bits, &plain, sizeof bits);
    hash = Hash(hash ^ bits);
  }
  return Concat(std::hex, hash);
}

MaskedImage::MaskedImage(const Executor& executor, const ImageView& image, const std::optional<ImageView>& mask,
                         const std::string& role)
    : executor_(executor), image_(executor, image, "The " + role + " image") {
  if (image.pixels.components != 1) {
    throw InputError(Concat(image_.subject(), " has ", image.pixels.components, " components; give one of them."));
  }
  if (mask) {
    mask_.emplace(executor, *mask, "The " + role + " mask");
    if (mask->geometry.dimension != image.geometry.dimension) {
      throw InputError(Concat(mask_->subject(), " is ", mask->geometry.dimension, "D but its image is ",
                              image.geometry.dimension, "D; give a mask of the image's dimension."));
    }
  }
  statistics_ = ReduceVoxels(executor, image.geometry.size, MeasureVoxel{Reader()});
  const char* where = mask_ ? " inside its mask" : "";
  if (mask_ && statistics_.inMask == 0) {
    throw InputError(Concat(mask_->subject(), " is empty, or lies outside the ", role,
                            " image; give a mask that is non-zero on the part to align, or none."));
  }
  if (statistics_.usable == 0) {
    throw InputError(Concat(image_.subject(), " has only NaN or infinite voxels", where, "; check how it was made."));
  }
  if (statistics_.lowest == statistics_.highest) {
    throw InputError(Concat(image_.subject(), " is constant", where, " (every voxel is ", statistics_.lowest,
                            "), so there is nothing to align; check that it is the right image",
                            mask_ ? " and mask." : "."));
  }
  sample_ = DrawSample();
}

MaskedPixels MaskedImage::Reader() const {
  MaskedPixels reader{image_.pixels()};
  reader.blank = blank_;
  reader.size = image_.geometry().size;
  reader.spans = spans_.data();
  if (mask_) {
    reader.mask = mask_->pixels();
    reader.maskSize = mask_->geometry().size;
    if (!LacksHeaderOf(image_.geometry(), mask_->geometry())) {
      reader.toMaskIndex = mask_->geometry().PhysicalToIndex() * image_.geometry().IndexToPhysical();
    }
  }
  return reader;
}

std::vector<double> MaskedImage::ValuesAt(const std::vector<Vec3>& indices) const {
  const Buffer<Vec3> points(executor_, indices);
  Buffer<double> values(executor_, indices.size());
  ForEach(executor_, static_cast<std::int64_t>(indices.size()), ReadPoint{Reader(), points.data(), values.data()});
  return values.ToVector();
}

std::vector<OutlinePoint> MaskedImage::Outline(double value) const {
  constexpr std::int64_t kRays = 6 * OutlinePoint::kRaysAcross * OutlinePoint::kRaysAcross;
  Index3 depths = image_.geometry().size;
  for (std::int64_t& depth : depths) {
    depth = std::max<std::int64_t>(depth / 24, 3);
  }
  Buffer<OutlinePoint> points(executor_, kRays);
  ForEach(executor_, kRays, CastRay{Reader(), value, depths, points.data()});
  return points.ToVector();
}

void MaskedImage::LeaveOut(const Blank& blank) {
  const Index3& size = image_.geometry().size;
  Buffer<LineSpan> spans;
  if (blank.kind != Blank::Kind::Background) {
    spans = Buffer<LineSpan>(executor_, size[1] * size[2] + size[0] * size[2] + size[0] * size[1]);
    for (int axis = 0; axis < 3; ++axis) {
      ForEachVoxel(executor_, {size[axis == 0 ? 1 : 0], size[axis == 2 ? 1 : 2], 1},
                   SpanLine{image_.pixels(), size, axis, blank.value, blank.blended[axis] ? 1 : 0, spans.data()});
    }
  }
  MaskedPixels reader = Reader();
  reader.blank = blank;
  reader.spans = spans.data();
  const VoxelStatistics left = ReduceVoxels(executor_, size, MeasureVoxel{reader});
  int axes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    axes += left.last[axis] > left.first[axis] || size[axis] == 1 ? 1 : 0;
  }
  if (left.lowest < left.highest && axes == 3) {
    statistics_ = left;
    blank_ = blank;
    spans_ = std::move(spans);
    // Sorting a new sample takes as long as all the rest.
    constexpr std::size_t kFewest = 2048;
    sample_.erase(
        std::remove_if(sample_.begin(), sample_.end(), [&](double voxel) { return IsBlank(voxel, blank.value); }),
        sample_.end());
    if (!blank.AllMissing() || sample_.size() < kFewest) {
      sample_ = DrawSample();
    }
  }
}

std::vector<double> MaskedImage::DrawSample() const {
  constexpr double kWanted = 8192;
  constexpr double kMostDraws = 131072;
  const Vec3 box = ToVec3(statistics_.last) - ToVec3(statistics_.first) + Vec3{{1, 1, 1}};
  const double drawsPerHit = box[0] * box[1] * box[2] / static_cast<double>(statistics_.usable);
  const auto draws = static_cast<std::int64_t>(std::min(kWanted * drawsPerHit, kMostDraws));
  Buffer<double> drawn(executor_, draws);
  ForEach(executor_, draws, DrawVoxel{Reader(), statistics_.first, statistics_.last, drawn.data()});
  std::vector<double> values = drawn.ToVector();
  values.erase(std::remove_if(values.begin(), values.end(), [](double v) { return !std::isfinite(v); }), values.end());
  std::sort(values.begin(), values.end());
  return values;
}

Volume MaskedImage::ToVolume(const IntensityMap& map) const {
  const Buffer<float> knots(executor_, map.knots);
  const int intervals = static_cast<int>(map.knots.size()) - 1;
  Volume volume(executor_, image_.geometry());
  ForEachVoxel(executor_, volume.geometry.size,
               MapVoxel{Reader(), map.range.low, intervals / map.range.Width(), knots.data(), intervals,
                        volume.voxels.data(), DenseStrides(volume.geometry.size)});
  return volume;
}

Volume MaskedImage::ToVolume() const {
  const IntensityRange range = statistics_.Range();
  return ToVolume({range, {static_cast<float>(range.low), static_cast<float>(range.high)}});
}

}  // namespace cudafilters
