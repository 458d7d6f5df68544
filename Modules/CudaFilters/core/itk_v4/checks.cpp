#include "core/itk_v4/checks.h"

#include "core/histogram/parzen.h"

namespace cudafilters::metrics {

void CheckMetricImage(const ImageView& image, const std::string& role, int dimension) {
  if (!IsReal(image.pixels) || image.pixels.components != 1 || image.geometry.dimension != dimension) {
    throw InputError(Concat(Describe(role, image), " does not suit the metric; give a scalar ", dimension,
                            "D image of float or double."));
  }
  std::int64_t span = 1;
  for (int axis = 0; axis < 3; ++axis) {
    span += (image.geometry.size[axis] - 1) * std::abs(image.pixels.strides[axis]);
  }
  if (std::max(span, image.geometry.Voxels()) > kMostMetricVoxels) {
    throw InputError(
        Concat(Describe(role, image), " spans more than ", kMostMetricVoxels, " voxels; shrink it first."));
  }
}

void CheckMetricSettings(const ImageMetricSettings& settings) {
  using Kind = ImageMetricSettings::Kind;
  if (settings.kind == Kind::Mattes && (settings.bins < kFewestParzenBins || settings.bins > kMostMattesBins)) {
    throw InputError(Concat("Mattes' histogram cannot have ", settings.bins, " bins; choose from ", kFewestParzenBins,
                            " to ", kMostMattesBins, "."));
  }
  if (settings.kind == Kind::Mattes && !(settings.ranges.fixed.Width() > 0 && settings.ranges.moving.Width() > 0)) {
    throw InputError("An intensity range of Mattes' histogram has no width; take both from MeasureRanges.");
  }
  if (*std::min_element(settings.radius.begin(), settings.radius.end()) < 0) {
    throw InputError("The neighbourhood's radius is negative; give 0 or more voxels along each axis.");
  }
}

}  // namespace cudafilters::metrics
