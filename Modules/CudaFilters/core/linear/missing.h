#pragma once

#include "core/resampling/transform_chain.h"
#include "core/similarity/resident_pair.h"

namespace cudafilters {

// A scan's constant surround is either air, whose outline is anatomy, or a stand-in for missing data, whose edge must
// pull on nothing. These functions tell which, and leave out what is missing.

/// From each image alone. Its blank is padding if much of it borders on air, for then the image has a background of its
/// own. Otherwise it is missing beyond any plane that cuts the anatomy, because no body has such a face.
void LeaveOutPadding(MaskedImage& image);
/// The same for both, and also beyond a circle in which both end. Returns whether much of the remaining outline lies on
/// the same voxels in both, as it does under one mask or an ultrasound's fan, but also about a subject that lay still.
bool LeaveOutPadding(ResidentPair& pair);

/// Once `linear` aligns what is inside such an outline: whether it has stayed with the grid, and not gone with that.
bool OutlineStaysBehind(const ResidentPair& pair, const Affine& linear);

/// All of it in both, whatever it stands for.
void LeaveOutBlank(ResidentPair& pair);

/// Shading can make tissue as dark as air, and so its outline seem the edge of padding. Once `linear` aligns the two,
/// this takes back an image's padding if it ends where the other image's anatomy does, all but its cuts.
void RestoreSharedOutline(ResidentPair& pair, const Affine& linear);

/// The blank of one image, which stands for tissue that the other shows.
struct LoneOutline {
  MaskedImage ResidentPair::*image;
  Blank blank;
  /// The other image has a dark gap along it, as between a brain and its scalp. So it is an organ's surface, unlike the
  /// rim of a cone beam.
  bool natural;
};

/// Once `linear` aligns the two: an image's outline is lone if the other shows tissue all about it, as a whole head
/// does about a stripped brain. Under a pose that is only `rough`, this finds a suspect.
std::optional<LoneOutline> FindLoneOutline(const ResidentPair& pair, const Affine& linear, bool rough = false);

/// Leaves out what that finds, if anything.
void LeaveOutLoneOutline(ResidentPair& pair, const Affine& linear);

/// Once `linear` aligns the two: an image from which a piece may have been bitten, and its blank if so. A part that has
/// shrunk looks the same.
std::optional<LoneOutline> FindBitten(const ResidentPair& pair, const Affine& linear);

/// Whether tissue, and not only air, borders on the voxels that an image lacks: its padding, its NaNs and those outside
/// its mask. The faces of the box about the rest do not count, any more than an image's own do.
bool EndsInTissue(const MaskedImage& image);

/// `whole`, stripped as `stripped` is. `chain` takes the points of the first to those of the second.
Volume StrippedAlike(const Executor& executor, const MaskedImage& whole, const MaskedImage& stripped,
                     const TransformChain& chain);

}  // namespace cudafilters
