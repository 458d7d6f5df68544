#pragma once

#include "core/formats/image.h"

// The gradients of a diffusion image, kept as the DWMRI fields of a NRRD file whatever format they came from.

namespace cudafilters::formats {

/// The field with the axes, in LPS, along which gradients and tensors are given.
constexpr const char* kMeasurementFrame = "measurement frame";

/// The field with the largest b-value, which every image with gradients has.
constexpr const char* kNominalB = "DWMRI_b-value";

struct Weighting {
  double b;
  Vec3 direction;  ///< In LPS. Some tables give one b-value throughout, and weaken it by the square of this length.
};

/// Whether the values are tensors, or belong to gradient directions.
bool IsDiffusion(const Layout& layout);

/// Gives the fields one weighting for each volume.
void SetWeightings(Fields& fields, const std::vector<Weighting>& weightings);

/// The text of `kMeasurementFrame` for these columns.
std::string FrameText(const Mat3& frame);

/// For an image that is resampled through `toInput`. Only that map's rotation or mirroring counts.
void TurnGradients(Fields& fields, const Mat3& toInput);

/// Gives `fields` the gradients in `source`, each turned as above for its own volume.
void CopyTurnedGradients(Fields& fields, const Fields& source, const std::vector<Mat3>& toInput);

/// FSL's files of b-values and of directions beside a NIfTI file, or nothing unless it has both.
std::vector<std::string> GradientFilesOf(const std::string& path);

/// Reads them, if they have an entry for each volume.
void ReadGradientFiles(const std::string& nifti, Image& image);

/// Writes them, if the image has gradients.
void WriteGradientFiles(const std::string& nifti, const Geometry& grid, const Layout& layout);

}  // namespace cudafilters::formats
