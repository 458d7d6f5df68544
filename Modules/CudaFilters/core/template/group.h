#pragma once

#include "core/template/template.h"

// What a template takes from its images' headers and poses.

namespace cudafilters::averaging {

/// The map with the mean stretch, turn and shift of `poses` about `centre`. Turns that point all ways have no mean, and
/// then it does not turn.
Affine MeanPose(const std::vector<Affine>& poses, const Vec3& centre, int dimension);

/// The images' grid if they share one. Otherwise it has the axes of `axes`, and their median spacing and field of view.
/// Each pose takes points of the template to its image.
Geometry CommonGrid(const std::vector<Geometry>& grids, const std::vector<Affine>& poses, const Geometry& axes);

/// Each file's stem, after as many of its folders as it takes to tell the files apart.
std::vector<std::string> FolderNames(const std::vector<Member>& members);

}  // namespace cudafilters::averaging
