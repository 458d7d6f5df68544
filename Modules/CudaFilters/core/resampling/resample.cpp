#include "core/resampling/resample.h"

#include <deque>

#include "core/base/launch.h"
#include "core/image/slabs.h"
#include "core/resampling/affine_runs.h"
#include "core/resampling/cost.h"
#include "core/resampling/prefilter.h"
#include "core/resampling/resident_resample.h"
#include "core/resampling/tile.h"

namespace cudafilters {
namespace resampling {
namespace {

constexpr const char* kInputRole = "The input image";
constexpr const char* kOutputRole = "The output image";
constexpr const char* kPointsRole = "The list of points";
constexpr const char* kFieldRole = "The transform's field";

struct Request {
  ImageView input;
  MutableImageView output;
  const ResampleSettings& settings;
  std::optional<ImageView> points{};
  PointSpace space = PointSpace::Physical;
  std::int64_t firstSlice = 0;  // As in `Tile`.
};

template <class Data>
void ValidateView(const BasicImageView<Data>& view, const char* role) {
  Validate(view.geometry, Describe(role, view));
  if (view.pixels.data == nullptr || view.pixels.components < 1) {
    throw InputError(Describe(role, view) + " has no pixel buffer; allocate it first.");
  }
}

void ValidateInterpolation(const ResampleSettings& settings, const Geometry& input) {
  if (settings.splineOrder < 0 || settings.splineOrder > kMaxSplineOrder) {
    throw InputError(
        Concat("A B-spline cannot have order ", settings.splineOrder, "; choose one from 0 to ", kMaxSplineOrder, "."));
  }
  if (settings.sincRadius < 1 || settings.sincRadius > kMaxSincRadius) {
    throw InputError(
        Concat("A sinc cannot have radius ", settings.sincRadius, "; choose one from 1 to ", kMaxSincRadius, "."));
  }
  const std::int64_t longest = input.size[2] > 1 ? 16384 : 32768;
  if (settings.interpolation == Interpolation::Texture &&
      *std::max_element(input.size.begin(), input.size.end()) > longest) {
    throw InputError(
        Concat("A texture cannot be more than ", longest, " voxels long; choose linear interpolation for this image."));
  }
}

void ValidatePoints(const Request& request, const ImageView& points) {
  ValidateView(points, kPointsRole);
  const int dimension = request.input.geometry.dimension;
  if (points.pixels.components != dimension || points.pixels.type < PixelType::Float32) {
    throw InputError(Concat(Describe(kPointsRole, points), " does not suit a ", dimension, "D image; give each point ",
                            dimension, " components of float or double."));
  }
  if (points.geometry.size != request.output.geometry.size) {
    throw InputError(Describe(kPointsRole, points) + " and its values differ in size; give one value for each point.");
  }
  if (request.space == PointSpace::Index && !request.settings.transform.steps().empty()) {
    throw InputError("A transform cannot act on indices; give physical points, or no transform.");
  }
}

void ValidateRequest(const Request& request) {
  ValidateView(request.input, kInputRole);
  ValidateView(request.output, kOutputRole);
  ValidateInterpolation(request.settings, request.input.geometry);
  const int components = request.input.pixels.components;
  if (request.output.pixels.components != components) {
    throw InputError(Concat(Describe(kOutputRole, request.output), " has ", request.output.pixels.components,
                            " components and the input ", components, "; give both the same number."));
  }
  const std::size_t fills = request.settings.componentFills.size();
  if (fills != 0 && fills != static_cast<std::size_t>(components)) {
    throw InputError(
        Concat("The fill value has ", fills, " components and the input ", components, "; give both the same number."));
  }
  if (request.output.pixels.data == request.input.pixels.data) {
    throw InputError("Resampling cannot work in place; give the output memory of its own.");
  }
  if (request.points) {
    ValidatePoints(request, *request.points);
  }
}

// How far from the nearest voxel an interpolator reads, with one voxel to spare.
std::int64_t Margin(const ResampleSettings& settings) {
  if (settings.interpolation == Interpolation::BSpline) {
    const Poles poles(settings.splineOrder);
    return settings.splineOrder / 2 + 2 + (poles.count > 0 ? Poles::Reach(poles.values[0], 1e-14) : 0);
  }
  return settings.interpolation == Interpolation::Sinc ? settings.sincRadius + 1 : 2;
}

// The first voxel and the size of the part of a grid that lies within `margin` of `reach`.
std::pair<Index3, Index3> Widened(const MeasureReach::Result& reach, std::int64_t margin, const Index3& whole) {
  Index3 first{};
  Index3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = std::max<std::int64_t>(std::min(reach.low[axis], reach.high[axis]) - margin, 0);
    size[axis] = std::min(reach.high[axis] + margin + 1, whole[axis]) - first[axis];
  }
  return {first, size};
}

template <class Data>
std::size_t StagedBytes(const BasicImageView<Data>& view) {
  return view.location == Location::Host ? view.geometry.Voxels() * view.pixels.components * SizeOf(view.pixels.type)
                                         : 0;
}

// Fills the output in one piece if everything fits on the back end. Otherwise it halves the output until each piece
// fits together with the parts of the fields and of the input that it reads.
class Tiler {
 public:
  Tiler(const Executor& executor, const Request& request, std::function<void(double)> progress)
      : executor_(executor), request_(request), settings_(request.settings), progress_(std::move(progress)) {}

  void Run() {
    ValidateRequest(request_);
    const Index3& size = request_.output.geometry.size;
    if (!TryTile({}, size, false)) {
      Split({}, size);
    }
  }

 private:
  void Split(Index3 first, Index3 size) {
    executor_.ThrowIfCancelled();
    if (TryTile(first, size, true)) {
      return;
    }
    // Of equal axes the slowest is cut, which keeps rows whole.
    const auto axis = std::max_element(size.rbegin(), size.rend()).base() - size.begin() - 1;
    const std::int64_t length = size[axis];
    size[axis] = length / 2;
    Split(first, size);
    first[axis] += size[axis];
    size[axis] = length - size[axis];
    Split(first, size);
  }

  bool TryTile(const Index3& first, const Index3& size, bool crop) {
    const std::vector<TransformStep>& steps = settings_.transform.steps();
    const MutableImageView outputView = Crop(request_.output, first, size);
    // One voxel cannot be halved, so it goes ahead, and the allocation that fails says how much is missing.
    const std::size_t spare = (steps.size() + 1) * (sizeof(Step) + sizeof(double) * outputView.pixels.components);
    const auto fits = [&](std::size_t bytes) {
      return (crop && Product(size) == 1) || Fits(executor_, bytes + StagedBytes(outputView) + spare);
    };
    const std::optional<ImageView> points =
        request_.points ? std::optional(Crop(*request_.points, first, size)) : std::nullopt;
    std::size_t least = points ? StagedBytes(*points) : 0;
    if (!crop) {
      least += StagedBytes(request_.input) + WorkingBytes(request_.input, settings_);
      for (const TransformStep& step : steps) {
        least += step.kind == Step::Kind::Linear ? 0 : StagedBytes(step.field);
      }
    }
    if (!fits(least)) {
      return false;
    }

    Tile tile = NewTile(outputView.geometry);
    std::deque<ResidentImage> resident;
    if (points) {
      tile.job.locator.points = resident.emplace_back(executor_, *points, kPointsRole).pixels();
    }
    for (const TransformStep& step : steps) {
      Step placed{step.kind, step.splineOrder, step.affine, {}, {}};
      if (step.kind != Step::Kind::Linear) {
        const ImageView field = crop ? Reached(tile, step.field, Grid(step.field.geometry), 3) : step.field;
        if (crop && !fits(StagedBytes(field))) {
          return false;
        }
        placed.field = resident.emplace_back(executor_, field, kFieldRole).pixels();
        placed.grid = Grid(field.geometry);
      }
      tile.steps.push_back(placed);
    }
    const ImageView input =
        crop ? Reached(tile, request_.input, InputGrid(request_.input), Margin(settings_)) : request_.input;
    if (crop && !fits(StagedBytes(input) + WorkingBytes(input, settings_))) {
      return false;
    }
    tile.job.input = resident.emplace_back(executor_, input, kInputRole).pixels();
    tile.job.locator.target = InputGrid(input);

    const ResidentOutput output(executor_, outputView, kOutputRole);
    tile.job.output = output.pixels();
    const double share = static_cast<double>(Product(size)) / static_cast<double>(request_.output.geometry.Voxels());
    SampleTile(executor_, tile, settings_, [&](double fraction) { progress_(done_ + share * fraction); });
    output.Deliver();
    done_ += share;
    return true;
  }

  Tile NewTile(const Geometry& part) const {
    const Geometry& whole = request_.output.geometry;
    Tile tile;
    tile.fills = settings_.componentFills;
    tile.fills.resize(request_.input.pixels.components, settings_.fill);
    tile.dimension = StaysInPlane() ? 2 : 3;
    tile.firstSlice = static_cast<double>(request_.firstSlice);
    tile.job.size = part.size;
    tile.job.extrapolate = settings_.extrapolate;
    tile.job.castLikeItk = settings_.castLikeItk;
    Locator& locator = tile.job.locator;
    locator.origin = part.origin;
    locator.toPhysical = part.direction * Diagonal(part.spacing);
    locator.start = ToVec3(part.start);
    locator.byRows = !request_.points && settings_.transform.IsLinear();
    locator.rowStart = static_cast<double>(settings_.ties ? settings_.ties->rowStart : whole.start[0]);
    locator.rowLength = static_cast<double>(settings_.ties ? settings_.ties->rowLength : whole.size[0]);
    locator.pointsAreIndices = request_.space == PointSpace::Index;
    return tile;
  }

  bool StaysInPlane() const {
    const std::vector<TransformStep>& steps = settings_.transform.steps();
    return request_.input.geometry.dimension == 2 && request_.output.geometry.dimension == 2 &&
           std::all_of(steps.begin(), steps.end(), [](const TransformStep& step) {
             return step.affine.linear[2][0] == 0 && step.affine.linear[2][1] == 0 && step.affine.offset[2] == 0;
           });
  }

  Grid InputGrid(const ImageView& input) const {
    Grid grid(input.geometry);
    if (settings_.ties) {
      grid.toIndex = settings_.ties->physicalToIndex;
    }
    return grid;
  }

  // The part of `image` that the tile reads after the steps that it has so far.
  ImageView Reached(const Tile& tile, const ImageView& image, const Grid& grid, std::int64_t margin) const {
    const Buffer<Step> steps(executor_, tile.steps);
    MeasureReach measure{tile.job.locator, tile.job.size};
    measure.locator.steps = steps.data();
    measure.locator.stepCount = static_cast<int>(steps.size());
    measure.locator.target = grid;
    const auto [first, size] = Widened(ReduceVoxels(executor_, measure.Shape(), measure), margin, grid.size);
    return Crop(image, first, size);
  }

  const Executor& executor_;
  const Request& request_;
  const ResampleSettings& settings_;
  std::function<void(double)> progress_;
  double done_ = 0;
};

void RunResident(const Executor& executor, Request request) {
  request.input.location = LocationOf(executor);
  request.output.location = request.input.location;
  Tiler(executor, request, [&](double /*fraction*/) { executor.ThrowIfCancelled(); }).Run();
}

JobCost CostOf(const Request& request) {
  // Nanoseconds for a value, in the order of `Interpolation`.
  constexpr std::array<double, 6> kRates{12, 12, 30, 40, 400, 60};
  constexpr double kPrefilterRate = 10;
  const Interpolation interpolation = request.settings.interpolation;
  JobCost cost = resampling::CostOf(request.settings.transform, ValuesIn(request.output));
  cost.work += 1e-9 * (kRates.at(static_cast<std::size_t>(interpolation)) * ValuesIn(request.output) +
                       (interpolation == Interpolation::BSpline ? kPrefilterRate * ValuesIn(request.input) : 0));
  return cost.With(request.input).With(request.output).With(request.points);
}

// Only for a linear transform is it known beforehand what a slab reads, and only without a pass over the whole input.
bool TryResampleInSlabs(const Executor& executor, const Request& request) {
  ValidateRequest(request);
  if (request.points || !request.settings.transform.IsLinear() || WorkingBytes(request.input, request.settings) > 0) {
    return false;
  }
  const auto slicesRead = [&](const Geometry& slab) {
    const Geometry reach = RequiredInput(request.input.geometry, slab, request.settings);
    return reach.start[2] + reach.size[2] - request.input.geometry.start[2];
  };
  const auto fill = [&](const ImageView& input, const MutableImageView& slab, double done) {
    Request part{input, slab, request.settings};
    part.firstSlice = slab.geometry.start[2] - request.output.geometry.start[2];
    Tiler(executor, part, [](double /*fraction*/) {}).Run();
    executor.Progress(done, "resample");
  };
  const auto forStepsAndFills = [](const Index3& /*size*/) { return std::size_t{1} << 20; };
  return TryInSlabs(executor,
                    {request.input, request.output, slicesRead, fill, AffineJob::kLongestRun, forStepsAndFills});
}

Backend Run(const Request& request, const Context& context) {
  const Executor executor(Settle(context, CostOf(request)));
  const auto progress = [&](double fraction) { executor.Progress(fraction, "resample"); };
  progress(0);
  if (!TryResampleInSlabs(executor, request)) {
    Tiler(executor, request, progress).Run();
  }
  progress(1);
  return executor.backend();
}

}  // namespace
}  // namespace resampling

void Resample(const Executor& executor, const ResidentImage& input, const ResidentOutput& output,
              const ResampleSettings& settings) {
  resampling::RunResident(executor,
                          {{input.pixels(), input.geometry()}, {output.pixels(), output.geometry()}, settings});
}

Backend Resample(const ImageView& input, const MutableImageView& output, const ResampleSettings& settings,
                 const Context& context) {
  return resampling::Run({input, output, settings}, context);
}

Backend InterpolateAt(const ImageView& input, const ImageView& points, PointSpace space, const MutableImageView& values,
                      const ResampleSettings& settings, const Context& context) {
  return resampling::Run({input, values, settings, points, space}, context);
}

Geometry RequiredInput(const Geometry& input, const Geometry& output, const ResampleSettings& settings) {
  if (!settings.transform.IsLinear() || settings.interpolation == Interpolation::BSpline) {
    return input;
  }
  const resampling::Grid grid(input);
  const Affine toPoint = settings.transform.ToAffine() * output.IndexToPhysical();
  resampling::MeasureReach::Result reach;
  for (int corner = 0; corner < 8; ++corner) {
    Index3 voxel{};
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] = (corner >> axis) % 2 * (output.size[axis] - 1);
    }
    const Vec3 index = grid.IndexOf(toPoint(ToVec3(voxel)));
    if (resampling::HasNaN(index) || input.Voxels() == 0) {
      return input;
    }
    reach.Merge({grid.Nearest(index), grid.Nearest(index)});
  }
  const auto [first, size] = resampling::Widened(reach, resampling::Margin(settings), input.size);
  Geometry required = input;
  required.size = size;
  for (int axis = 0; axis < 3; ++axis) {
    required.start[axis] += first[axis];
  }
  return required;
}

}  // namespace cudafilters
