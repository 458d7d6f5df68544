#pragma once

#include <string>
#include <vector>

#include "core/resampling/transform_chain.h"
#include "io/hdf5_chunks.h"

namespace cudafilters::io {

/// The single-precision fields of a chain, compressed on all threads for one of ITK's HDF5 transform files. ITK itself
/// would widen them to double, and compress on one thread.
class PackedFields {
 public:
  /// Packs nothing unless `path` names an HDF5 file, and every step is linear or such a field.
  PackedFields(const TransformChain& chain, const std::string& path);

  /// The chain for ITK to write, in which each packed field is cut down to one voxel.
  const TransformChain& outline() const { return outline_; }
  std::size_t Bytes() const;
  /// Puts the whole fields into the file that ITK has made of the outline. The caller holds the writers' lock.
  void Complete(const std::string& path) const;

 private:
  struct Packed {
    std::size_t position;  ///< In the file, which has the composite at 0 and then the last step first.
    Geometry grid;
    PackedParameters vectors;
  };

  TransformChain outline_;
  std::vector<Packed> fields_;
};

}  // namespace cudafilters::io
