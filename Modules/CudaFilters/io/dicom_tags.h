#pragma once

#include <cstdint>

namespace cudafilters::io {

/// The DICOM elements that we read: the group in the upper half, and the element in the lower.
enum Tag : std::uint32_t {
  kMediaClass = 0x00020002,
  kTransferSyntax = 0x00020010,
  kClass = 0x00080016,
  kInstanceUid = 0x00080018,
  kModality = 0x00080060,
  kSeriesDescription = 0x0008103E,
  kSeriesUid = 0x0020000E,
  kSeriesNumber = 0x00200011,
  kPosition = 0x00200032,
  kOrientation = 0x00200037,
  kSamples = 0x00280002,
  kPhotometric = 0x00280004,
  kFrames = 0x00280008,
  kRows = 0x00280010,
  kColumns = 0x00280011,
  kPixelSpacing = 0x00280030,
  kBitsAllocated = 0x00280100,
  kFrameOffsets = 0x3004000C,
  kDoseScaling = 0x3004000E,
  kPixelData = 0x7FE00010,
  kItem = 0xFFFEE000,
};

}  // namespace cudafilters::io
