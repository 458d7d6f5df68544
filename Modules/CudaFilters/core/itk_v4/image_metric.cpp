#include "core/metrics/image_metric.h"

#include "core/base/launch.h"
#include "core/itk_v4/checks.h"
#include "core/itk_v4/forces.h"
#include "core/itk_v4/value_loops.h"

namespace cudafilters {
namespace {

using namespace metrics;
using Form = MetricDerivative::Form;
using Kind = ImageMetricSettings::Kind;

constexpr const char* kSamples = "The sampled point set";

void CheckInputs(const MetricInputs& inputs) {
  Validate(inputs.domain, "The virtual domain");
  const int dimension = inputs.domain.dimension;
  CheckMetricImage(inputs.fixed.view, kImageRoles[0], dimension);
  CheckMetricImage(inputs.moving.view, kImageRoles[1], dimension);
  if (inputs.samples) {
    const ImageView& list = inputs.samples->view;
    if (!IsReal(list.pixels) || list.pixels.components != dimension || list.geometry.Voxels() < 1 ||
        list.geometry.Voxels() != list.geometry.size[0]) {
      throw InputError(Concat(kSamples, " is empty or of the wrong kind; give one row of points, each of ", dimension,
                              " float or double components."));
    }
  }
}

void CheckRequest(const MetricInputs& inputs, const ImageMetricSettings& settings, const MetricDerivative& derivative) {
  CheckMetricSettings(settings);
  if ((derivative.form == Form::Spline || derivative.form == Form::Forces) && derivative.values == nullptr) {
    throw InputError("The derivative has no memory for its values; allocate it first.");
  }
  const std::vector<TransformStep>& steps = inputs.movingTransform.steps();
  if (derivative.form == Form::Spline && (steps.empty() || steps[0].kind == TransformStep::Kind::Linear ||
                                          steps[0].kind == TransformStep::Kind::Displacement)) {
    throw InputError("The moving transform does not start with a B-spline; ask for another form of derivative.");
  }
}

std::optional<Shortcut> ShortcutFor(const MetricInputs& inputs, const Grid& moving, Form form) {
  if (!inputs.movingTransform.IsLinear() || inputs.movingMask || (form != Form::None && form != Form::Moments)) {
    return std::nullopt;
  }
  // A bound on the coordinates at any step, by which their rounding error goes.
  const auto largest = [](const Mat3& m) { return std::max({Norm(m[0]), Norm(m[1]), Norm(m[2])}); };
  const Affine toPhysical = inputs.domain.IndexToPhysical();
  double size = Norm(inputs.domain.origin) + Norm(toPhysical.offset) +
                largest(toPhysical.linear) * Norm(ToVec3(inputs.domain.size));
  for (const TransformStep& step : inputs.movingTransform.steps()) {
    size = std::max(1.0, largest(step.affine.linear)) * size + Norm(step.affine.offset);
  }
  size = largest(moving.toIndex) * (size + Norm(moving.origin)) + Norm(moving.start) + Norm(moving.end);
  const Affine toIndex = Affine{moving.toIndex, -1 * moving.start} * Affine{{}, -1 * moving.origin} *
                         inputs.movingTransform.ToAffine() * (inputs.samples ? Affine{} : toPhysical);
  // A map that is not finite is left to the exact path, where NaN is outside along any axis.
  const bool finite = std::isfinite(size + Norm(toIndex({{1, 1, 1}})));
  return finite ? std::optional(Shortcut{toIndex, 64 * std::numeric_limits<double>::epsilon() * size}) : std::nullopt;
}

// Both images' values at one set of points. The fixed ones are kept until the signature changes.
struct Sampling {
  Pairs pairs;
  Signature signature;
  Buffer<double> snapped;
  Buffer<std::byte> fixed;
  Buffer<std::byte> moving;
};

// Calls `use(voxels, lattice, values)` in the image's type, with room in `store` for a value at each point.
template <class Use>
Values WithTypedValues(const Executor& executor, const Upload& image, std::int64_t count, Buffer<std::byte>& store,
                       const Use& use) {
  const Pixels& pixels = image.image.pixels();
  Resize(executor, store, count * SizeOf(pixels.type));
  const Lattice lattice(image.image.geometry(), pixels.strides);
  if (pixels.type == PixelType::Float32) {
    use(static_cast<const float*>(pixels.data), lattice, reinterpret_cast<float*>(store.data()));
  } else {
    use(static_cast<const double*>(pixels.data), lattice, reinterpret_cast<double*>(store.data()));
  }
  return {store.data(), pixels.type == PixelType::Float32};
}

Values Sample(const Executor& executor, const Points& points, const Upload& image, const Mask& mask,
              const Values& other, Buffer<std::byte>& store, const Vectors& mapped) {
  return WithTypedValues(
      executor, image, points.count, store, [&](const auto* voxels, const Lattice& lattice, auto* out) {
        using Op = SampleExactly<std::remove_pointer_t<decltype(out)>>;
        ForEachVoxel(executor, points.shape, Op{points, voxels, lattice, image.grid, mask, other, out, mapped});
      });
}

}  // namespace

struct ImageMetric::State {
  explicit State(const Context& context) : executor(context) { doubted.Zero(); }

  Points SamplePoints(const MetricInputs& inputs, Signature& signature) {
    const Upload& list = uploads.Of(*inputs.samples, kSamples);
    signature << list.serial;
    return PointsOf(inputs.domain, list.image.pixels(), list.image.geometry().size[0]);
  }

  IntensityRange RangeOf(const MetricInputs& inputs, bool isFixed) {
    const std::string role = kImageRoles[isFixed ? 0 : 1];
    const MetricImage& source = isFixed ? inputs.fixed : inputs.moving;
    Upload& upload = uploads.Of(source, role);
    const bool sampled = isFixed && inputs.samples;
    const TransformChain transform = sampled ? inputs.fixedTransform : TransformChain{};
    Signature signature;
    signature << (sampled ? 1 : 0) << transform;
    const Points points = sampled ? SamplePoints(inputs, signature) : PointsOf(upload.image.geometry());
    const std::optional<MetricMask>& maskSource = isFixed ? inputs.fixedMask : inputs.movingMask;
    const Mask mask = sampled ? Mask{} : uploads.Of(maskSource, kMaskRoles[isFixed ? 0 : 1], signature);
    if (signature != upload.rangeSignature) {
      const ResidentChain chain(executor, transform);
      const Pixels& pixels = upload.image.pixels();
      const Extremes found =
          ReduceVoxels(executor, points.shape,
                       FindRange{Through(chain, points), ValuesOf(pixels), pixels.strides, upload.grid, mask});
      upload.range = {found.low, found.high};
      upload.rangeSignature = signature;
    }
    const char* where = sampled ? " at the sampled points" : (mask.IsSet() ? " within its mask" : "");
    if (upload.range.Width() < 0) {
      throw InputError(
          Concat(Describe(role, source.view), " has no finite voxel", where,
                 ", so mutual information is undefined; give an image and a mask that share some voxels."));
    }
    if (upload.range.Width() == 0) {
      throw InputError(Concat(Describe(role, source.view), " is constant (", upload.range.low, ")", where,
                              ", so mutual information is undefined; give an image with some contrast."));
    }
    return upload.range;
  }

  // `signature` holds what the fixed image and its mask depend on.
  void SampleFixed(const MetricInputs& inputs, const Upload& image, const Mask& mask, Signature signature, bool listed,
                   bool snap, Sampling& sampling) {
    Points points = listed ? SamplePoints(inputs, signature) : PointsOf(inputs.domain);
    signature << inputs.domain << inputs.fixedTransform << (snap ? 1 : 0);
    if (signature == sampling.signature) {
      return;
    }
    sampling.signature = {};
    rowsSignature = {};
    const int dimension = inputs.domain.dimension;
    Resize(executor, sampling.snapped, snap ? points.count * dimension : 0);
    if (snap) {
      const Grid grid = GridOf(inputs.domain, inputs.domainPhysicalToIndex);
      ForEachVoxel(executor, points.shape, StorePoints{points, {sampling.snapped.data(), dimension}, true, grid});
      points = PointsOf(inputs.domain, {sampling.snapped.data(), PixelType::Float64, {dimension, 0, 0}, dimension},
                        points.count);
    }
    const ResidentChain chain(executor, inputs.fixedTransform);
    sampling.pairs = {points, Sample(executor, Through(chain, points), image, mask, {}, sampling.fixed, {}), {}};
    sampling.signature = signature;
  }

  // Through `shortcut` if there is one, and otherwise through `chain`.
  void SampleMoving(const MetricInputs& inputs, const Upload& image, const Mask& mask, std::optional<Shortcut> shortcut,
                    const std::optional<ResidentChain>& chain, const Vectors& mappedPoints, Sampling& sampling) {
    Pairs& pairs = sampling.pairs;
    if (!shortcut) {
      pairs.moving =
          Sample(executor, Through(*chain, pairs.points), image, mask, pairs.fixed, sampling.moving, mappedPoints);
      return;
    }
    if (inputs.samples && !pairs.points.IsList()) {
      shortcut->toIndex = shortcut->toIndex * inputs.domain.IndexToPhysical();
    }
    pairs.moving =
        WithTypedValues(executor, image, pairs.points.count, sampling.moving,
                        [&](const auto* voxels, const Lattice& lattice, auto* out) {
                          using Op = SampleByShortcut<std::remove_pointer_t<decltype(out)>>;
                          ForEachVoxel(executor, pairs.points.shape,
                                       Op{pairs.points, voxels, lattice, *shortcut, pairs.fixed, out, doubted.data()});
                        });
  }

  Measure MeasurePairs(const MetricInputs& inputs, const ImageMetricSettings& settings, bool withFactors) {
    switch (settings.kind) {
      case Kind::Mattes: {
        Signature signature;
        signature << settings.bins << settings.ranges.fixed.low << settings.ranges.fixed.high;
        if (signature != rowsSignature) {
          FindMattesRows(executor, main.pairs, settings, rows);
          rowsSignature = signature;
        }
        return MeasureMattes(executor, main.pairs, settings, rows, withFactors);
      }
      case Kind::MeanSquares:
        return MeasureMeanSquares(executor, main.pairs);
      case Kind::Correlation:
        return MeasureCorrelation(executor, main.pairs, EpsilonOf(settings));
      default: {
        const Pairs& grid = inputs.samples ? neighbours.pairs : main.pairs;
        return MeasureNeighborhoods(executor, main.pairs,
                                    {grid.fixed, grid.moving, inputs.domain.size, settings.radius, EpsilonOf(settings)},
                                    GridOf(inputs.domain, inputs.domainPhysicalToIndex), factors);
      }
    }
  }

  // Nothing, if the shortcut met a point that it could not call.
  std::optional<MetricResult> Try(const MetricInputs& inputs, const ImageMetricSettings& settings,
                                  const MetricDerivative& derivative, Upload& moving, const Mask& mask,
                                  const std::optional<Shortcut>& shortcut) {
    std::optional<ResidentChain> chain;
    Vectors mappedPoints{nullptr, inputs.domain.dimension};
    if (!shortcut) {
      chain.emplace(executor, inputs.movingTransform);
      if (derivative.form != Form::None) {
        Resize(executor, mapped, main.pairs.points.count * inputs.domain.dimension);
        mappedPoints.data = mapped.data();
      }
    }
    SampleMoving(inputs, moving, mask, shortcut, chain, mappedPoints, main);
    if (settings.kind == Kind::NeighborhoodCorrelation && inputs.samples) {
      SampleMoving(inputs, moving, mask, shortcut, chain, {}, neighbours);
    }
    Measure measure = MeasurePairs(inputs, settings, derivative.form != Form::None);
    if (shortcut && doubted.ToVector()[0] != 0) {
      doubted.Zero();
      return std::nullopt;
    }
    executor.Progress(0.5, "metric");
    const ForceJob job{executor, inputs.domain, main.pairs.points, moving, settings.gradientFilter, derivative};
    if (derivative.form != Form::None && !shortcut) {
      DeliverForces(job, *chain, mapped, measure);
    } else if (derivative.form != Form::None && !SumMoments(job, *shortcut, measure)) {
      return std::nullopt;
    }
    return std::move(measure.result);
  }

  Executor executor;
  Uploads uploads{executor};
  Sampling main;
  Sampling neighbours;  // The whole grid, when `main` is a list and the metric needs the voxels around its points.
  Buffer<std::uint16_t> rows;
  Signature rowsSignature;
  Buffer<double> factors;
  Buffer<double> mapped;
  Buffer<std::int64_t> doubted{executor, 1};
};

ImageMetric::ImageMetric(const Context& context) : state_(std::make_unique<State>(context)) {}
ImageMetric::~ImageMetric() = default;

void ImageMetric::Forget() {
  state_->uploads.Clear();
}

MattesRanges ImageMetric::MeasureRanges(const MetricInputs& inputs) {
  CheckInputs(inputs);
  state_->uploads.Begin(inputs);
  return {state_->RangeOf(inputs, true), state_->RangeOf(inputs, false)};
}

MetricResult ImageMetric::Evaluate(const MetricInputs& inputs, const ImageMetricSettings& settings,
                                   const MetricDerivative& derivative) {
  CheckInputs(inputs);
  CheckRequest(inputs, settings, derivative);
  State& state = *state_;
  state.executor.Progress(0, "metric");
  state.uploads.Begin(inputs);
  const Upload& fixed = state.uploads.Of(inputs.fixed, kImageRoles[0]);
  Signature signature;
  signature << fixed.serial;
  const Mask fixedMask = state.uploads.Of(inputs.fixedMask, kMaskRoles[0], signature);
  const bool snap = settings.kind == Kind::NeighborhoodCorrelation && inputs.samples;
  state.SampleFixed(inputs, fixed, fixedMask, signature, inputs.samples.has_value(), snap, state.main);
  if (snap) {
    state.SampleFixed(inputs, fixed, fixedMask, signature, false, false, state.neighbours);
  }

  Upload& moving = state.uploads.Of(inputs.moving, kImageRoles[1]);
  const Mask movingMask = state.uploads.Of(inputs.movingMask, kMaskRoles[1], signature);
  std::optional<MetricResult> result;
  if (const std::optional<Shortcut> shortcut = ShortcutFor(inputs, moving.grid, derivative.form)) {
    result = state.Try(inputs, settings, derivative, moving, movingMask, shortcut);
  }
  if (!result) {
    result = state.Try(inputs, settings, derivative, moving, movingMask, std::nullopt);
  }
  state.executor.Progress(1, "metric");
  return std::move(result).value();
}

}  // namespace cudafilters
