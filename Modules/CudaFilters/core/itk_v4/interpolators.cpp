#include "core/itk_v4/interpolators.h"

#include "core/base/launch.h"
#include "core/itk_v4/interpolator_loops.h"
#include "core/itk_v4/resident.h"
#include "core/resampling/cost.h"

namespace cudafilters {
namespace {

void ResampleOn(const Executor& executor, const ImageView& input, const MutableImageView& output,
                const ResampleSettings& settings, const ItkInterpolator& interpolator) {
  executor.Progress(0, "resample");
  const ResidentImage in(executor, input, "The input image");
  const ResidentOutput out(executor, output, "The output image");
  const ResidentChain chain(executor, settings.transform);
  const Buffer<double> fill(executor,
                            std::vector{settings.componentFills.empty() ? settings.fill : settings.componentFills[0]});
  const Geometry& grid = output.geometry;
  resampling::Job job;
  job.locator = metrics::Through(chain, metrics::PointsOf(grid)).locator;
  job.locator.pointsAreIndices = false;
  job.locator.target =
      metrics::GridOf(input.geometry, settings.ties ? std::optional(settings.ties->physicalToIndex) : std::nullopt);
  job.locator.byRows = settings.transform.IsLinear();
  job.locator.rowStart = static_cast<double>(settings.ties ? settings.ties->rowStart : grid.start[0]);
  job.locator.rowLength = static_cast<double>(settings.ties ? settings.ties->rowLength : grid.size[0]);
  job.input = in.pixels();
  job.output = out.pixels();
  job.size = grid.size;
  job.fills = fill.data();
  job.extrapolate = settings.extrapolate;
  job.castLikeItk = settings.castLikeItk;
  const metrics::ItkSampler sampler{interpolator, input.geometry.dimension, input.geometry.spacing, settings.sincWindow,
                                    settings.sincRadius};
  ForEachVoxel(executor, grid.size, metrics::SampleLikeItk{job, sampler});
  out.Deliver();
  executor.Progress(1, "resample");
}

}  // namespace

bool ItkInterpolator::Suits(const Vec3& spacing, int dimension) const {
  for (int axis = 0; axis < dimension && kind != Kind::SincOverZeros; ++axis) {
    if (!(sigma[axis] > 0 && alpha > 0 && sigma[axis] * alpha <= kLongestReach * spacing[axis])) {
      return false;
    }
  }
  return true;
}

void Resample(const ImageView& input, const MutableImageView& output, const ResampleSettings& settings,
              const ItkInterpolator& interpolator, const Context& context) {
  if (input.pixels.type < PixelType::Float32 || input.pixels.components != 1 || output.pixels.components != 1 ||
      !interpolator.Suits(input.geometry.spacing, input.geometry.dimension) || settings.sincRadius < 1 ||
      settings.sincRadius > kMaxSincRadius) {
    throw InputError(Concat("The interpolator does not suit this image; give a scalar one of float or double, and a ",
                            "Gaussian that reaches at most ", ItkInterpolator::kLongestReach, " voxels or a sinc of ",
                            "radius 1 to ", kMaxSincRadius, "."));
  }
  JobCost cost = resampling::CostOf(settings.transform, ValuesIn(output));
  cost.work += (interpolator.kind == ItkInterpolator::Kind::GaussianLabel ? 3e-6 : 4e-7) * ValuesIn(output);
  try {
    ResampleOn(Executor(Settle(context, cost.With(input).With(output))), input, output, settings, interpolator);
  } catch (const OutOfDeviceMemory&) {
    if (RequestedBackend(context.backend) != Backend::Auto || cost.onDevice) {
      throw;
    }
    Context onHost = context;
    onHost.backend = Backend::Host;
    ResampleOn(Executor(onHost), input, output, settings, interpolator);
  }
}

}  // namespace cudafilters
