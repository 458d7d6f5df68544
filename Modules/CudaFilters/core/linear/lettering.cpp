#include "core/linear/lettering.h"

#include "core/linear/missing.h"

namespace cudafilters {
namespace {

enum class Tone : std::uint8_t { Grey, Black, White };

struct Strokes {
  explicit Strokes(const MaskedImage& image) {
    constexpr float kExtreme = 0.04F;  // Of the range, as is the next. JPEG leaves no stroke quite white.
    constexpr float kContrast = 0.2F;
    const Index3& size = image.image().geometry().size;
    const std::int64_t reach = std::max<std::int64_t>(std::max(size[0], size[1]) / 200, 3);
    const std::vector<float> values = image.ToVolume({image.statistics().Range()}).voxels.ToVector();
    const auto pixels = static_cast<std::int64_t>(values.size());
    tones.resize(pixels);
    thin.resize(pixels);
    for (std::int64_t at = 0; at < pixels; ++at) {
      const auto differs = [&](std::int64_t to) {
        return to >= 0 && to < pixels && std::abs(values[to] - values[at]) > kContrast;
      };
      const auto within = [&](std::int64_t step) { return differs(at - step) && differs(at + step); };
      tones[at] = values[at] < kExtreme ? Tone::Black : values[at] > 1 - kExtreme ? Tone::White : Tone::Grey;
      thin[at] = tones[at] != Tone::Grey && (within(reach) || within(reach * size[0]));
    }
  }

  std::vector<Tone> tones;
  std::vector<bool> thin;
};

// Whether most strokes of this tone coincide. A drawing has nothing but its strokes to go by.
bool IsLettering(const Strokes& fixed, const Strokes& moving, Tone tone) {
  constexpr std::int64_t kFewestShared = 30;
  std::array<std::int64_t, 4> counts{};  // In neither, in the one, in the other and in both.
  std::int64_t greys = 0;
  for (std::size_t at = 0; at < fixed.tones.size(); ++at) {
    const auto has = [&](const Strokes& strokes) { return strokes.thin[at] && strokes.tones[at] == tone ? 1 : 0; };
    ++counts[has(fixed) + 2 * has(moving)];
    greys += fixed.tones[at] == Tone::Grey && moving.tones[at] == Tone::Grey ? 1 : 0;
  }
  return counts[3] >= std::max({kFewestShared, counts[1], counts[2]}) && greys > 5 * counts[3];
}

std::vector<std::uint8_t> MaskOfSharedStrokes(const ResidentPair& pair) {
  constexpr std::int64_t kMostPixels = 1 << 25;
  constexpr std::int64_t kHalo = 2;
  const Index3& size = pair.fixed.image().geometry().size;
  if (size[2] > 1 || size != pair.moving.image().geometry().size || Product(size) > kMostPixels) {
    return {};
  }
  const Strokes fixed(pair.fixed);
  const Strokes moving(pair.moving);
  std::vector<std::uint8_t> mask;
  for (const Tone tone : {Tone::Black, Tone::White}) {
    if (!IsLettering(fixed, moving, tone)) {
      continue;
    }
    mask.resize(Product(size), 1);
    for (std::int64_t at = 0; at < Product(size); ++at) {
      if (fixed.tones[at] == tone && moving.tones[at] == tone) {
        const auto [x, y, z] = IndexAt(at, size);
        for (std::int64_t row = std::max(y, kHalo) - kHalo; row < std::min(y + kHalo + 1, size[1]); ++row) {
          const auto line = mask.begin() + row * size[0];
          std::fill(line + std::max(x, kHalo) - kHalo, line + std::min(x + kHalo + 1, size[0]), 0);
        }
      }
    }
  }
  return std::count(mask.begin(), mask.end(), 1) > Product(size) / 10 ? mask : std::vector<std::uint8_t>();
}

}  // namespace

ImagePair Under(const std::vector<std::uint8_t>& mask, ImagePair images) {
  images.fixedMask = ViewOf(mask.data(), images.fixed.geometry);
  images.movingMask = ViewOf(mask.data(), images.moving.geometry);
  return images;
}

// Vessels or spots that have not moved coincide too, and may be all that there is to see.
std::vector<std::uint8_t> FindLettering(const Executor& executor, const ImagePair& images, const ResidentPair& pair,
                                        const LinearPlan& plan) {
  constexpr double kLeastPixels = 1.5;
  const std::vector<std::uint8_t> mask =
      images.fixedMask || images.movingMask ? std::vector<std::uint8_t>() : MaskOfSharedStrokes(pair);
  if (mask.empty()) {
    return {};
  }
  ResidentPair rest(executor, Under(mask, images));
  LeaveOutPadding(rest);
  const LinearResult trial =
      AlignLinearly(executor, rest, plan, [&](auto... /*news*/) { executor.ThrowIfCancelled(); });
  const Vec3 half = 0.5 * (ToVec3(images.fixed.geometry.size) - Vec3{{1, 1, 1}});
  const double moved = RmsDistance(pair.IndexMap(trial.transform), {}, {Diagonal(half), half});
  return !trial.verdict.Doubtful() && moved > kLeastPixels ? mask : std::vector<std::uint8_t>();
}

}  // namespace cudafilters
