#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/affine.h"

namespace cudafilters::io {

/// A Wavefront file, kept line by line. VTK's reader splits a vertex that has several normals or texture coordinates,
/// and its writer loses the faces of some materials.
struct ObjFile {
  /// Indices from 0. `normal` is -1 if there is none.
  struct Corner {
    std::int64_t point;
    std::int64_t normal;
  };

  /// Throws `InputError`, which `subject` opens.
  ObjFile(const std::string& path, const std::string& subject);

  /// Whether normal i belongs to point i, and to no other.
  bool HasPointNormals() const;
  /// The file with other points. Without `movedNormals`, each normal becomes that of the faces that use it.
  std::string Text(const std::vector<Vec3>& moved, std::vector<Vec3> movedNormals) const;

  std::vector<std::string> lines;
  std::vector<Vec3> points;
  std::vector<Vec3> normals;
  std::vector<std::vector<Corner>> faces;
};

}  // namespace cudafilters::io
