#pragma once

#include "core/metrics/image_metric.h"

// What the metrics and SyN both demand of their inputs. The checks throw `InputError`.

namespace cudafilters::metrics {

inline bool IsReal(const Pixels& pixels) {
  return pixels.type == PixelType::Float32 || pixels.type == PixelType::Float64;
}

void CheckMetricImage(const ImageView& image, const std::string& role, int dimension);
void CheckMetricSettings(const ImageMetricSettings& settings);

}  // namespace cudafilters::metrics
