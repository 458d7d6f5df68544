#pragma once

#include <string>

#include "core/base/context.h"
#include "core/resampling/transform_chain.h"
#include "io/image.h"

namespace cudafilters::io {

/// A transform as its file holds it.
struct StoredChain {
  TransformChain chain;
  bool backwards = false;  ///< It takes moving to fixed points, so the file stands for its inverse.
};

/// Reads an image with a component for each axis as displacements, whatever its header says that they are. `role` opens
/// error messages.
TransformChain ReadVectorImage(const std::string& path, int dimension, const std::string& role);

/// Reads such an image as the program that wrote it meant it: see core/formats/field_kinds.h.
StoredChain ReadField(const std::string& path, int dimension, const std::string& role);

/// How far the chain moves each voxel of the grid, as ITK and ANTs store a field.
Image DisplacementImage(const TransformChain& chain, const Geometry& grid, const Context& context);

}  // namespace cudafilters::io
