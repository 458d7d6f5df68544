#pragma once

#include <string>

#include "core/resampling/transform_chain.h"

namespace cudafilters::cli {

/// Reads a transform file of ITK's, or a displacement field that is stored as a vector image, as ANTs writes them.
/// `role` opens error messages.
TransformChain ReadTransform(const std::string& path, int dimension, const std::string& role);

/// The same for a transform that has to be linear and invertible.
Affine ReadLinearTransform(const std::string& path, int dimension, const std::string& role);

struct TransformFile {
  std::string path;
  bool inverted;
};

/// The chain in which the first file acts first.
TransformChain ReadTransforms(const std::vector<TransformFile>& files, int dimension);

/// Writes an `itk::AffineTransform` whose parameters are stated about `centre`.
void WriteTransform(const Affine& map, const Vec3& centre, int dimension, const std::string& path);

}  // namespace cudafilters::cli
