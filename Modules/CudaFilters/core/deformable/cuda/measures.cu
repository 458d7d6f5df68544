#include "core/base/cuda/reduce.cuh"
#include "core/deformable/force_kernels.h"
#include "core/deformable/quality.h"

namespace cudafilters {

template SumCorrelations::Result ReduceVoxels(const Cuda&, const Index3&, const SumCorrelations&);
template MarkFolds::Result ReduceVoxels(const Cuda&, const Index3&, const MarkFolds&);
template MeasureJacobians::Result ReduceVoxels(const Cuda&, const Index3&, const MeasureJacobians&);
template MeasureTissue::Result ReduceVoxels(const Cuda&, const Index3&, const MeasureTissue&);

}  // namespace cudafilters
