#pragma once

#include <string>

#include "core/base/affine.h"

namespace cudafilters::cli {

/// Reads a linear transform from any file that ITK reads. `role` opens error messages.
Affine ReadLinearTransform(const std::string& path, int dimension, const std::string& role);

/// Writes an `itk::AffineTransform` whose parameters are stated about `centre`.
void WriteTransform(const Affine& map, const Vec3& centre, int dimension, const std::string& path);

}  // namespace cudafilters::cli
