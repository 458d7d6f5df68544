#pragma once

#include <filesystem>

#include "core/formats/image.h"

namespace cudafilters::formats {

/// Where the voxels of a NRRD or MetaImage file lie, which ITK does not tell.
struct StoredVoxels {
  /// A file of any other format has no `files`, and neither has a header that names them by a pattern.
  explicit StoredVoxels(const std::filesystem::path& header);

  /// The most bytes of voxels that the files can hold. It is infinite if that is not known.
  double Room() const;

  std::vector<std::filesystem::path> files;
  std::int64_t offset = 0;  ///< The length of the header, if the voxels follow it.
  double expansion = 1;     ///< The most bytes of voxels for each stored byte.
  Fields fields;            ///< The header's own, under keys in lower case.
};

}  // namespace cudafilters::formats
