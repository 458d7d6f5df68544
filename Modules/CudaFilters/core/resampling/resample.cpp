#include "core/resampling/resample.h"

#include "core/base/launch.h"
#include "core/resampling/resample_voxel.h"

namespace cudafilters {

void Resample(const Executor& executor, const ResidentImage& input, const ResidentOutput& output,
              const ResampleSettings& settings) {
  const Affine toIndex = input.geometry().PhysicalToIndex() * settings.transform * output.geometry().IndexToPhysical();
  VisitPixelType(input.pixels().type, [&](auto zero) {
    using T = decltype(zero);
    ForEachVoxel(
        executor, output.geometry().size,
        ResampleVoxel<T>{static_cast<const T*>(input.pixels().data), input.geometry().size, input.pixels().strides,
                         toIndex, settings.interpolation, settings.fill, output.pixels()});
  });
}

Backend Resample(const ImageView& input, const MutableImageView& output, const ResampleSettings& settings,
                 const Context& context) {
  const Executor executor(context);
  executor.Progress(0, "resample");
  const ResidentImage residentInput(executor, input, "The input image");
  const ResidentOutput residentOutput(executor, output, "The output image");
  Resample(executor, residentInput, residentOutput, settings);
  residentOutput.Deliver();
  executor.Progress(1, "resample");
  return executor.backend();
}

}  // namespace cudafilters
