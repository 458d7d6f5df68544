#pragma once

#include <array>
#include <optional>

#include "core/formats/files.h"

namespace cudafilters::formats {

/// The header of a NIfTI-1, NIfTI-2 or Analyze file, with nifti1.h's names.
struct NiftiHeader {
  enum class Version { Analyze, One, Two };

  /// Reads it from the start of a file. Nothing if the file is of another format.
  static std::optional<NiftiHeader> Read(Unpacked& file);

  /// With the four bytes that say that no extension follows.
  std::string Bytes() const;
  double Length() const { return version == Version::Two ? 544 : 352; }

  Version version = Version::One;
  bool bigEndian = false;
  bool paired = false;  ///< The voxels are in an .img file.
  std::array<double, 8> dim{};
  std::array<double, 8> pixdim{};
  double datatype = 0;
  double bitpix = 0;
  double voxOffset = 0;
  double sclSlope = 1;
  double sclInter = 0;
  double toffset = 0;
  double qformCode = 0;
  double sformCode = 0;
  std::array<double, 3> quatern{};
  std::array<double, 3> qoffset{};
  std::array<double, 12> srow{};
  /// The intent, the units, the slices' timing and the description, under their names in nifti1.h.
  Fields fields;

  int analyzeOrientation = 0;
  std::array<double, 3> spmOrigin{};  ///< The voxel at the origin of an Analyze file, counted from 1.
};

}  // namespace cudafilters::formats
