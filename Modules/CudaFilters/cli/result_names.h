#pragma once

namespace cudafilters::cli {

/// The files that several commands write into their output folders.
constexpr const char* kTransform = "transform.h5";
constexpr const char* kInverse = "inverse.h5";
constexpr const char* kOverlay = "overlay.png";
constexpr const char* kReport = "report.json";

}  // namespace cudafilters::cli
