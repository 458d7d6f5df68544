#pragma once

#include <string>
#include <vector>

#include "core/base/affine.h"

namespace cudafilters::io {

/// The coordinates in a PLY file. VTK reads and writes them only as float, and does not notice that a file ends early.
struct PlyFile {
  /// Walks all of the file's elements.
  explicit PlyFile(std::string content);

  /// This binary file, with `moved` in double as its coordinates.
  std::string WithDoubles(const std::vector<Vec3>& moved) const;

  std::string bytes;
  bool whole = false;  ///< Whether it holds all that its header promises. If not, the rest means nothing.
  bool wide = false;   ///< Whether the coordinates are of another type than float.
  std::vector<Vec3> points;

 private:
  /// A part of `bytes` that belongs to a coordinate: its type in the header, or a value.
  struct Span {
    std::size_t at;
    std::size_t length;
    int axis;
  };
  struct Property;
  struct Element;

  bool ReadHeader(std::vector<Element>& elements);
  bool ReadRow(const Element& element);
  bool ReadValue(int type, double& value);

  std::size_t next_ = 0;
  bool text_ = false;
  bool bigEndian_ = false;
  std::vector<Span> types_;
  std::vector<Span> values_;
};

PlyFile ReadPly(const std::string& path);

}  // namespace cudafilters::io
