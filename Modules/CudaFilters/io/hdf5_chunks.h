#pragma once

#include <optional>
#include <vector>

#include "io/deflate.h"

namespace cudafilters::io {

/// A transform's parameters as HDF5's filters shuffle and deflate would leave them, but compressed on all threads.
class PackedParameters {
 public:
  /// `Real` is float or double.
  template <class Real>
  PackedParameters(const Real* values, std::int64_t count, const Codec& codec);

  /// The most that they add to a file.
  std::size_t Bytes() const;

  /// Replaces the parameters of the transform at `position` in one of ITK's HDF5 files, or throws. `type` is HDF5's
  /// identifier of `Real`, if the old ones have another.
  void WriteInto(const std::string& path, std::size_t position, std::optional<std::int64_t> type = {}) const;

 private:
  std::int64_t count_;
  std::int64_t perChunk_;
  std::vector<std::string> chunks_;
};

}  // namespace cudafilters::io
