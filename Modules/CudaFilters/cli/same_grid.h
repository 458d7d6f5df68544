#pragma once

#include "core/base/error.h"
#include "io/image.h"

namespace cudafilters::cli {

/// Voxels that are paired by their index have to lie at the same places. `options` is for the cure's `resample`.
inline void RequireSameGrid(const io::Image& first, const io::Image& other,
                            const std::string& options = "--reference") {
  if (!IsSameGrid(first.geometry, other.geometry)) {
    throw InputError(Concat("'", other.name, "' is not on the grid of '", first.name,
                            "'; put it there with 'cudafilters resample ", options, "'."));
  }
}

}  // namespace cudafilters::cli
