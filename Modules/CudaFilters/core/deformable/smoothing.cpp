#include "core/deformable/smoothing.h"

#include "core/base/launch.h"
#include "core/convolution/host/fused_filter.h"

namespace cudafilters {

Field Smoothed(const Executor& executor, const Field& field, const Vec3& variances) {
  Field smooth(executor, field.grid);
  FilterFused(executor, field.grid.size, BinomialKernels<SmoothField::kRadius>(variances),
              SmoothField{field.view(), smooth.mutableView()});
  return smooth;
}

}  // namespace cudafilters
