#include "binding.h"
#include "core/convolution/gaussian.h"
#include "core/image/fill.h"
#include "core/motion/by_volume.h"
#include "core/motion/each_volume.h"
#include "core/resampling/default_interpolation.h"

namespace cudafilters::python {
namespace {

// Runs `job(settings, context)` with the settings in `options`.
template <class Job>
void WithSampling(const Call& call, const View& input, const View& output, const nb::tuple& options, const Job& job) {
  ResampleSettings settings{{}, Named<Interpolation>(options[0], "interpolation")};
  const bool hasFill = !options[1].is_none();
  settings.fill = hasFill ? Number(options[1], "fill") : 0;
  settings.extrapolate = nb::cast<bool>(options[2]);
  settings.splineOrder = SmallWhole(options[3], "spline_order");
  if (!Holds(output.image().pixels.type, settings.fill)) {
    throw InputError(Concat("fill ", settings.fill, " does not fit the output's type; choose another fill or dtype."));
  }
  call.Run([&](const Context& context) {
    if (!hasFill && !settings.extrapolate) {
      settings.fill = DefaultFill(input.image(), context);
    }
    job(settings, context);
  });
}

void SampleByVolume(const Call& call, const View& input, const View& output, const std::vector<Steps>& steps,
                    const nb::tuple& options) {
  WithSampling(call, input, output, options, [&](const ResampleSettings& settings, const Context& context) {
    ResampleByVolume(input.series(), output.outputs(), ToChains(steps), settings, context);
  });
}

// With `points`, the input is interpolated at them and not on the output's grid.
void Sample(const Call& call, const View& input, const View& output, const View* points, bool indices,
            const Steps& steps, const nb::tuple& options) {
  const PointSpace space = indices ? PointSpace::Index : PointSpace::Physical;
  WithSampling(call, input, output, options, [&](ResampleSettings& settings, const Context& context) {
    settings.transform = ToChain(steps);
    ForEachVolume(input.series(), output.outputs(), context, [&](const auto& from, const auto& to, const auto& part) {
      points == nullptr ? Resample(from, to, settings, part)
                        : InterpolateAt(from, points->image(), space, to, settings, part);
    });
  });
}

// Its name, whether only the values speak for it, and a sentence for the user.
std::tuple<std::string, bool, std::string> ChooseInterpolation(const Call& call, const View& input, bool segmentation) {
  InterpolationChoice choice{};
  const SeriesView& series = input.series();
  std::vector<ImageView> volumes(series.volumes);
  std::generate(volumes.begin(), volumes.end(), [&, volume = 0]() mutable { return series[volume++]; });
  call.Run([&](const Context& context) { choice = DefaultInterpolation(volumes, segmentation, context); });
  return {NameOf(choice.interpolation), choice.guessed,
          choice.Sentence(Describe("The input", input.image()), "the argument 'interpolation'")};
}

void ConvolveVolumes(const Call& call, const View& input, const View& kernel, const View& output,
                     const nb::tuple& options) {
  ConvolutionSettings settings{Named<ConvolutionMethod>(options[0], "method"),
                               Named<ConvolutionBoundary>(options[1], "boundary")};
  settings.normalize = nb::cast<bool>(options[2]);
  call.Run([&](const Context& context) {
    ForEachVolume(input.series(), output.outputs(), context, [&](const auto& from, const auto& to, const auto& part) {
      Convolve(from, kernel.image(), to, settings, part);
    });
  });
}

void SmoothVolumes(const Call& call, const View& input, const View& output, const nb::tuple& options) {
  const double sigma = Number(options[0], "sigma");
  call.Run([&](const Context& context) {
    ForEachVolume(input.series(), output.outputs(), context,
                  [&](const auto& from, const auto& to, const auto& part) { SmoothGaussian(from, to, sigma, part); });
  });
}

}  // namespace

void BindFilters(nb::module_& module) {
  module.def("sample", Sample, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
  module.def("sample_by_volume", SampleByVolume);
  module.def("convolve", ConvolveVolumes);
  module.def("smooth", SmoothVolumes);
  module.def("default_interpolation", ChooseInterpolation);
}

}  // namespace cudafilters::python
