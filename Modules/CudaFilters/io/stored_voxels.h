#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace cudafilters::io {

/// The most bytes that one byte of gzip or zlib data expands to.
constexpr double kMostDeflation = 1032;

/// Where the voxels of a NRRD or MetaImage file lie, which ITK does not tell.
struct StoredVoxels {
  /// A file of any other format has no `files`, and neither has a header that names them by a pattern.
  explicit StoredVoxels(const std::filesystem::path& header);

  /// The most bytes of voxels that the files can hold. It is infinite if that is not known.
  double Room() const;

  std::vector<std::filesystem::path> files;
  std::int64_t offset = 0;  ///< The length of the header, if the voxels follow it.
  double expansion = 1;     ///< The most bytes of voxels for each stored byte.
};

/// Throws `InputError` if a header claims more values than an image may have.
void RequireWithinLimit(double values, const std::string& subject);

/// Throws `std::runtime_error`, with a clause, if a header claims more bytes than its file has room for.
void RequireRoom(double claimed, double room);

}  // namespace cudafilters::io
