#pragma once

#include <string>
#include <vector>

#include "core/base/affine.h"

// A transform for each volume of a series: an ITK text file with several affine transforms that form no composite.

namespace cudafilters::formats {

std::string PoseListText(const std::vector<Affine>& poses, const Vec3& centre, int dimension);

/// Nothing, if the file is of any other kind. Throws `InputError`, which `subject` opens.
std::vector<Affine> ReadPoseList(const std::string& path, int dimension, const std::string& subject);

}  // namespace cudafilters::formats
