#pragma once

#include "core/linear/surround.h"

// Where anatomy has been cut from an image whose air has the same value as the gap.

namespace cudafilters {

/// Planes on which many of the outline's points lie. Anatomy may go on beyond one, as a forehead does above the corner
/// that defacing cuts out.
std::vector<HalfSpace> FindFlatCuts(const Surround& surround, const Index3& size);

/// The circle at which a scanner's field of view ends, in each of two images, or nothing in either. It differs from a
/// round subject by having just the same size and place on both grids.
std::array<std::optional<Rim>, 2> FindSharedRim(const Surround& first, const Geometry& firstGrid,
                                                const Surround& second, const Geometry& secondGrid);

/// A cut of another shape shows only beside a whole image: as a bite that lies deep in the blank of `own`, while the
/// two outlines otherwise agree. `toOwn` aligns them. This gives a half-space about each bite.
std::vector<HalfSpace> FindBites(const MaskedImage& own, const Surround& surround, const MaskedImage& other,
                                 const Surround& about, const Affine& toOwn);

}  // namespace cudafilters
