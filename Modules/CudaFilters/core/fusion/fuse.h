#pragma once

#include "core/registration/registration.h"
#include "core/sets/segments.h"

// Labels an image from many atlases. Documentation/fuse.md describes the method and the report.

namespace cudafilters {

struct Atlas {
  ImageView image;
  ImageView labels;          ///< Whole numbers in the image's space, on any grid. Beyond that grid they are 0.
  SegmentFields segments{};  ///< The names that its file gives them.
};

struct AtlasRecord {
  std::string image;
  std::string labels;
  Verdict verdict;  ///< Of its registration.
  bool used = true;
};

struct FusedLabel {
  std::int64_t label;
  double volume;
  double confidence;  ///< The mean over its voxels.
};

struct FusionResult {
  std::vector<AtlasRecord> atlases;
  std::vector<FusedLabel> labels;  ///< Those that were given to a voxel, without 0.
  SegmentFields segments;          ///< Of every atlas that names its labels, for the fused map.
  std::vector<std::string> doubts;

  std::string name;
  std::string checksum;
  RegistrationSettings settings;
  Backend backend = Backend::Host;
  std::string device;
  PhaseSeconds seconds;
};

/// The atlases' pixel type if they share one, and else one that holds the labels of any.
PixelType FusedType(const std::vector<Atlas>& atlases);

/// Registers each atlas to the image, and fuses their labels. `confidence` gets the chosen label's share of the votes,
/// and 0 where no atlas reaches. Both outputs lie on the image's grid. An atlas whose registration is doubtful is left
/// out, unless all are.
FusionResult Fuse(const ImageView& image, const std::vector<Atlas>& atlases, const RegistrationSettings& settings,
                  const MutableImageView& labels, const MutableImageView& confidence, const Context& context = {});

std::string ReportJson(const FusionResult& result);
/// The verdict as one sentence.
std::string Describe(const FusionResult& result);

}  // namespace cudafilters
