#pragma once

#include "io/image.h"

// Single DICOM files. `subject` opens error messages.

namespace cudafilters::io {

/// How far a slice or a frame may lie from its place in an even stack, in voxels.
constexpr double kSliceTolerance = 0.1;

struct DicomHeader {
  std::string path;
  std::string modality;
  std::string seriesUid;
  std::string seriesNumber;
  std::string description;
  std::string instanceUid;
  std::string position;
  std::string other;  ///< What the file is if it is no image, as in "RTSTRUCT (a set of contours)".
  std::string cure;   ///< What to do with such a file.

  bool IsDose() const { return modality == "RTDOSE"; }
};

/// Throws `InputError` if the file is truncated or damaged.
DicomHeader ReadDicomHeader(const std::string& path);

/// Throws `InputError`, with the name of the object, unless it is an image or a dose.
void RequireImageObject(const DicomHeader& header, const std::string& subject);

/// Throws unless the file holds as many pixels as it claims. GDCM would pad them.
void RequireDicomPixels(const std::string& path, const std::string& subject);

/// An RTDOSE file in its own units, which are Gy unless it is a relative dose.
Image ReadDose(const std::string& path, const std::string& subject);

}  // namespace cudafilters::io
