#pragma once

#include "core/formats/nifti_header.h"

// Where a NIfTI header puts its voxels. The rule is nibabel's: the sform if it is set, else the qform, and else
// Analyze's axes about the image's centre.

namespace cudafilters::formats {

/// The lengths of the two units that a header's xyzt_units names.
double NiftiMillimetres(int units);
double NiftiSeconds(int units);

/// The grid of a map from indices to RAS. A 2D image that leaves the axial plane becomes a volume of one slice. A
/// `nominal` spacing is kept where the map has it to the precision of a float.
Geometry GridInLps(const Affine& toRas, int units, const Index3& size, int dimension, const Vec3& nominal);

struct NiftiPlacement {
  Geometry grid;
  Fields codes;      ///< The sform_code and the qform_code that an output on this grid gets.
  std::string note;  ///< A sentence if ITK would put the voxels elsewhere.
};

NiftiPlacement Place(const NiftiHeader& header, const Index3& size, int dimension, const std::string& path);

/// Stores the grid in the sform, and in the qform too unless that is too far from holding it.
void SetForms(NiftiHeader& header, const Geometry& grid, const Fields& codes);

}  // namespace cudafilters::formats
