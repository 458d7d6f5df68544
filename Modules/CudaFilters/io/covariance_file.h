#pragma once

#include "io/point_list.h"

namespace cudafilters::io {

/// Reads a `size` by `size` matrix, and returns it row by row.
std::vector<double> ReadCovariance(const std::string& path, int size);

/// Reads one matrix for all of `set`, or a row for each point with its whole matrix or the upper triangle. They
/// are in the square of the unit of that set's file.
std::vector<Mat3> ReadCovariances(const std::string& path, const PointList& set);

}  // namespace cudafilters::io
