#pragma once

#include <algorithm>

#include "Examples/head_phantom.h"
#include "itkCudaFiltersBridge.h"
#include "itkImage.h"

namespace cudafilters {

/// `HeadPhantom` as an ITK image.
inline itk::Image<float, 3>::Pointer HeadImage(const Geometry& grid, Contrast contrast, const Affine& pose = {}) {
  const std::vector<float> voxels = HeadPhantom(grid, contrast, pose);
  auto image = itk::Image<float, 3>::New();
  itk::CudaFiltersBridge::SetGeometry(*image, grid);
  image->Allocate();
  std::copy(voxels.begin(), voxels.end(), image->GetBufferPointer());
  return image;
}

}  // namespace cudafilters
