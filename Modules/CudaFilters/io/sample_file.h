#pragma once

#include "io/headings.h"
#include "io/image.h"

namespace cudafilters::io {

/// The samples of a distribution, as an image whose components are their dimensions.
struct SampleFile {
  Image image;                          ///< A table or a list of points is one row of voxels.
  bool isImage;                         ///< Whether the file was one.
  std::vector<std::string> headings{};  ///< Of a table's dimensions, if it has a header.
  Axes axes{};                          ///< Those of them that are coordinates.
};

/// Reads an image, whose components and volumes are the dimensions; a file of points; or a table's columns of numbers.
SampleFile ReadSamples(const std::string& path, const std::string& role);

/// If both have headings, puts the query's dimensions in the reference's order, frame and units of length, and drops
/// any others. Throws `InputError` unless the two then have the same dimensions.
void MatchDimensions(SampleFile& query, const SampleFile& reference);

}  // namespace cudafilters::io
