#pragma once

#include "core/formats/decoders.h"

// The one reader of images behind every front end.

namespace cudafilters::formats {

/// Whether `path` names a DICOM folder, or a file in one of the formats of images.
bool IsImagePath(const std::string& path, const Decoders& decoders);

/// Reads all of a file or a DICOM series, in LPS millimetres, with every volume and component. Throws `InputError`,
/// which `subject` opens.
Image ReadImageFile(const std::string& path, const std::string& subject, const Decoders& decoders);

/// Where an image lies, without its voxels.
struct ImageSpace {
  Geometry geometry;
  Layout layout;
  std::vector<std::string> notes;
};

/// What `ReadImageFile` would say of a file. Only the header is read, except of DICOM and TIFF, whose grid follows from
/// all of their frames.
ImageSpace ReadImageSpace(const std::string& path, const std::string& subject, const Decoders& decoders);

/// A sentence if the file that an image on `grid` was just written to puts it elsewhere, for us or for ITK.
std::string PlacementLoss(const Geometry& grid, const std::string& path, const Decoders& decoders);

/// Between ITK's grid of a file in `format` and the true one, in either direction. ITK takes MINC's RAS for LPS.
Geometry BetweenItkAndLps(Geometry grid, const std::string& format);

/// The format that a name's extension stands for, in any letter case, or nothing.
std::string FormatOfName(const std::string& path);

}  // namespace cudafilters::formats
