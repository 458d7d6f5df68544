#pragma once

#include <string>

#include "core/base/context.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters::io {

/// Reads a transform file of ITK's, or a field that is stored as a vector image. One of the opposite direction is
/// inverted on `backend`. `role` opens error messages.
TransformChain ReadTransform(const std::string& path, int dimension, const std::string& role,
                             Backend backend = Backend::Auto);

/// The same for the start of an alignment, which is refused if it is linear and cannot be inverted.
TransformChain ReadStart(const std::string& path, int dimension, const std::string& role, Backend backend);

/// Reads a transform that has to be linear and invertible.
Affine ReadLinearTransform(const std::string& path, int dimension, const std::string& role);

struct TransformFile {
  std::string path;
  bool inverted;
};

/// `paths`, and after them those of `files`.
std::vector<std::string> WithPathsOf(const std::vector<TransformFile>& files, std::vector<std::string> paths);

/// The chain in which the first file acts first. A field or a B-spline is inverted on `backend`.
TransformChain ReadTransforms(const std::vector<TransformFile>& files, int dimension, Backend backend = Backend::Auto);

/// Writes an `itk::AffineTransform` whose parameters are stated about `centre`, or a composite if the chain is not
/// linear. In an HDF5 file, a single-precision field stays so, and is compressed.
void WriteTransform(const TransformChain& chain, const Vec3& centre, int dimension, const std::string& path);

}  // namespace cudafilters::io
