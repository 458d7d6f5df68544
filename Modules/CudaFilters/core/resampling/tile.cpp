#include "core/resampling/tile.h"

#include "core/base/launch.h"
#include "core/memory/buffer.h"
#include "core/resampling/affine_runs.h"
#include "core/resampling/content_kernels.h"
#include "core/resampling/prefilter.h"

namespace cudafilters::resampling {
namespace {

// The coefficients of orders 4 and 5 are so much larger than the pixels that float would lose too many digits.
bool HasFloatCoefficients(PixelType type, int order) {
  return type == PixelType::Float32 && order <= 3;
}

bool PatchesHoles(PixelType type, const ResampleSettings& settings) {
  return settings.interpolation == Interpolation::BSpline && settings.splineOrder > 1 && type >= PixelType::Float32 &&
         !settings.spreadNaNLikeItk;
}

template <class Data>
void Advance(BasicPixels<Data>& pixels, std::int64_t scalars) {
  using Byte = std::conditional_t<std::is_const_v<Data>, const char, char>;
  pixels.data = static_cast<Byte*>(pixels.data) + scalars * static_cast<std::int64_t>(SizeOf(pixels.type));
}

// Whether 32-bit offsets reach all of the pixels.
bool IsCompact(const Pixels& pixels, const Index3& size) {
  std::int64_t span = 0;
  for (int axis = 0; axis < 3; ++axis) {
    span += (size[axis] - 1) * std::abs(pixels.strides[axis]);
  }
  return pixels.strides[0] == 1 && span <= AffineJob::kMaxOffset;
}

class TileSampler {
 public:
  TileSampler(const Executor& executor, const Tile& tile, const std::function<void(double)>& progress)
      : executor_(executor), tile_(tile), progress_(progress) {}

  void Run(const ResampleSettings& settings) {
    switch (settings.interpolation) {
      case Interpolation::Nearest:
        return Sample(NearestSampler{});
      case Interpolation::Linear:
        return SampleLinear();
      case Interpolation::Texture:
        return SampleTexture();
      case Interpolation::BSpline:
        return HasFloatCoefficients(tile_.job.input.type, settings.splineOrder) ? SampleSpline<float>(settings)
                                                                                : SampleSpline<double>(settings);
      case Interpolation::Sinc:
        return Sample(SincSampler{settings.sincWindow, settings.sincRadius});
      case Interpolation::Label:
        return Sample(LabelSampler{});
    }
  }

 private:
  template <class Sampler>
  void Sample(const Sampler& sampler) {
    ForEachBand(tile_.job, [&](const Job& band) { SampleBand(band, sampler); });
  }

  void SampleLinear() {
    if (!TryPlane(false)) {
      ForEachBand(tile_.job,
                  [&](const Job& band) { SampleBand(band, LinearSampler{}, ToAffineJob(band, band.input)); });
    }
  }

  void SampleTexture() {
    if (!TryPlane(true)) {
      ForEachComponent([&](const Job& job) {
        Report(0);
        executor_.Dispatch([&](const auto& on) { SampleByTexture(on, Completed(job)); });
      });
    }
  }

  // The prefilter would carry a NaN along its lines, and so everywhere. It is given an estimate, and then only the
  // voxel's own coefficient is made NaN.
  template <class Real>
  void FindCoefficients(const Pixels& input, const ResampleSettings& settings, Real* coefficients) const {
    const Index3& size = tile_.job.locator.target.size;
    const auto filter = [&](const Pixels& pixels) {
      executor_.Dispatch([&](const auto& on) { Prefilter(on, pixels, size, settings.splineOrder, coefficients); });
    };
    if (!PatchesHoles(input.type, settings) || ReduceVoxels(executor_, size, FindHoles{input}).found == 0) {
      return filter(input);
    }
    Buffer<std::byte> patched(executor_, Product(size) * SizeOf(input.type));
    ForEachVoxel(executor_, size, PatchHole{input, size, {patched.data(), input.type, DenseStrides(size)}});
    filter({patched.data(), input.type, DenseStrides(size)});
    ForEachVoxel(executor_, size, RestoreHole{input, {coefficients, PixelTypeOf<Real>(), DenseStrides(size)}});
  }

  template <class Real>
  void SampleSpline(const ResampleSettings& settings) {
    const int order = settings.splineOrder;
    const Index3& size = tile_.job.locator.target.size;
    Buffer<Real> coefficients(executor_, Product(size));
    const Pixels dense{coefficients.data(), PixelTypeOf<Real>(), DenseStrides(size)};
    const bool cubic =
        order == 3 && *std::min_element(size.begin(), size.begin() + tile_.dimension) >= CubicAxis::kLeastSize;
    ForEachComponent([&](const Job& job) {
      FindCoefficients(job.input, settings, coefficients.data());
      ForEachBand(job, [&](const Job& band) {
        SampleBand(band, SplineSampler<Real>{coefficients.data(), order},
                   cubic ? ToAffineJob(band, dense, true) : std::nullopt);
      });
    });
  }

  bool TryPlane(bool byTexture) const {
    return executor_.Dispatch([&](const auto& on) {
      if constexpr (std::is_same_v<decltype(on), const Cuda&>) {
        return TrySamplePlane(on, tile_.job, tile_.fills, byTexture);
      } else {
        return false;
      }
    });
  }

  template <class Sampler>
  void SampleBand(Job band, const Sampler& sampler, const std::optional<AffineJob>& fast = {}) {
    executor_.Dispatch([&](const auto& on) {
      band.onlyGaps = fast.has_value();
      if (!fast || SampleAffine(on, *fast)) {
        SampleAll(on, Completed(band), sampler);
      }
    });
  }

  // The job for the fast path, if that can take it.
  std::optional<AffineJob> ToAffineJob(const Job& job, const Pixels& source, bool cubic = false) const {
    const Locator& locator = job.locator;
    const Grid& grid = locator.target;
    if (!locator.byRows || source.type != PixelType::Float32 || job.output.type != PixelType::Float32 ||
        source.components != 1 || !IsCompact(source, grid.size)) {
      return std::nullopt;
    }
    Affine toIndex{locator.toPhysical,
                   locator.origin + locator.toPhysical * (locator.start - Vec3{{0, 0, tile_.firstSlice}})};
    // The largest coordinate on the way, in millimetres, sets how much is lost to rounding.
    double largest = Norm(locator.origin) + Norm(toIndex.offset) + Norm(grid.origin);
    for (const Step& step : tile_.steps) {
      toIndex = step.affine * toIndex;
      largest += Norm(step.affine.offset) + Norm(toIndex.offset);
    }
    toIndex = {grid.toIndex * toIndex.linear, grid.toIndex * (toIndex.offset - grid.origin) - grid.start};
    AffineJob fast{static_cast<const float*>(source.data),
                   {},
                   {},
                   static_cast<float*>(job.output.data),
                   job.size,
                   job.output.strides,
                   toIndex,
                   AffineJob::kLongestRun,
                   static_cast<float>(tile_.fills[component_]),
                   job.extrapolate,
                   cubic,
                   tile_.dimension,
                   tile_.firstSlice};
    for (int axis = 0; axis < 3; ++axis) {
      const double farthest =
          std::abs(toIndex.offset[axis]) + Norm(toIndex.linear[axis]) * (Norm(ToVec3(job.size)) + tile_.firstSlice);
      const double rounding =
          16 * std::numeric_limits<double>::epsilon() * (farthest + largest * Norm(grid.toIndex[axis]));
      if (!(farthest + static_cast<double>(grid.size[axis]) < AffineJob::kMaxIndex && rounding < 1e-4)) {
        return std::nullopt;
      }
      fast.doubt += static_cast<std::int64_t>(rounding * kFixedOne);
      fast.inputSize[axis] = static_cast<std::int32_t>(grid.size[axis]);
      fast.inputStrides[axis] = static_cast<std::int32_t>(source.strides[axis]);
    }
    return fast;
  }

  Job Completed(Job job) {
    if (fills_.size() == 0) {
      fills_ = Buffer<double>(executor_, tile_.fills);
      steps_ = Buffer<Step>(executor_, tile_.steps);
    }
    job.fills = fills_.data() + component_;
    job.locator.steps = steps_.data();
    job.locator.stepCount = static_cast<int>(steps_.size());
    return job;
  }

  void ForEachComponent(const std::function<void(const Job&)>& sample) {
    passes_ = tile_.job.input.components;
    for (component_ = 0; component_ < passes_; ++component_) {
      Job job = tile_.job;
      job.input.components = job.output.components = 1;
      Advance(job.input, component_);
      Advance(job.output, component_);
      sample(job);
    }
  }

  // The host works through a large output in bands, between which it reports progress and can be cancelled.
  void ForEachBand(const Job& job, const std::function<void(const Job&)>& sample) const {
    const int axis = job.size[2] > 1 ? 2 : job.size[1] > 1 ? 1 : 0;
    const std::int64_t bands = executor_.backend() == Backend::Host ? DivideUp(Product(job.size), 1 << 22) : 1;
    const std::int64_t thickness = DivideUp(job.size[axis], bands);
    for (std::int64_t first = 0; first < job.size[axis]; first += thickness) {
      Report(static_cast<double>(first) / static_cast<double>(job.size[axis]));
      Job band = job;
      band.size[axis] = std::min(thickness, job.size[axis] - first);
      band.locator.start[axis] += static_cast<double>(first);
      Advance(band.output, first * job.output.strides[axis]);
      Advance(band.locator.points, first * job.locator.points.strides[axis]);
      sample(band);
    }
  }

  void Report(double fractionOfPass) const { progress_((component_ + fractionOfPass) / passes_); }

  const Executor& executor_;
  const Tile& tile_;
  const std::function<void(double)>& progress_;
  int component_ = 0;
  int passes_ = 1;
  Buffer<double> fills_;
  Buffer<Step> steps_;
};

}  // namespace

std::size_t WorkingBytes(const ImageView& input, const ResampleSettings& settings) {
  // A B-spline takes one double for each voxel or two floats. A texture takes a float, and another to fill it from.
  const bool copies =
      settings.interpolation == Interpolation::BSpline || settings.interpolation == Interpolation::Texture;
  const std::size_t patched = PatchesHoles(input.pixels.type, settings) ? SizeOf(input.pixels.type) : 0;
  return copies ? input.geometry.Voxels() * (sizeof(double) + patched) : 0;
}

void SampleTile(const Executor& executor, const Tile& tile, const ResampleSettings& settings,
                const std::function<void(double)>& progress) {
  TileSampler(executor, tile, progress).Run(settings);
}

}  // namespace cudafilters::resampling
