#pragma once

#include <optional>

#include "core/formats/dicom_file.h"
#include "core/formats/diffusion.h"

namespace cudafilters::formats::dicom {

/// How far a slice or a frame may lie from its place in an even stack, in voxels.
constexpr double kSliceTolerance = 0.1;

/// One plane of pixels, with what its file says of it.
struct Frame {
  const File* file = nullptr;
  std::int64_t index = 0;  ///< Within the file.

  bool placed = false;  ///< Whether the file states a position.
  Vec3 position;
  Vec3 across{{1, 0, 0}};  ///< Along a row.
  Vec3 down{{0, 1, 0}};
  Vec3 spacing{{1, 1, 1}};  ///< The third counts only for an image of one slice.

  double slope = 1;
  double intercept = 0;
  bool hounsfield = false;
  bool localiser = false;

  std::vector<double> order;  ///< Sorts the frames at one position into volumes.
  std::string contrast;       ///< The same for all frames of a volume.
  double seconds = 0;         ///< Its time in a cycle or a study, if it states one.
  double clock = 0;           ///< The second of the day at which it was acquired, if it states that.
  double interval = 0;        ///< The seconds from one volume to the next, if it states them.
  std::optional<Weighting> weighting;

  Vec3 Normal() const { return Normalized(Cross(across, down)); }
};

/// Throws `InputError` for frames that are packed or placed in a way that is not read.
std::vector<Frame> FramesOf(const File& file, const std::string& subject);

}  // namespace cudafilters::formats::dicom
