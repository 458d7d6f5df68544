#pragma once

#include <filesystem>
#include <string>
#include <vector>

// The files of a result. They lie in one folder, and its report lists them.

namespace cudafilters::outputs {

constexpr const char* kReport = "report.json";
constexpr const char* kTransform = "transform.h5";
constexpr const char* kInverse = "inverse.h5";
constexpr const char* kOverlay = "overlay.png";

constexpr const char* kWarped = "warped.nii.gz";
constexpr const char* kJacobian = "jacobian.nii.gz";
constexpr const char* kErrorMap = "error.nii.gz";
constexpr const char* kAntsAffine = "0GenericAffine.mat";
constexpr const char* kAntsWarp = "1Warp.nii.gz";
constexpr const char* kAntsInverseWarp = "1InverseWarp.nii.gz";
constexpr const char* kCarriedPrefix = "warped_";  ///< Before the name of a label map or a point file.
constexpr const char* kPointErrorsPrefix = "error_";

constexpr const char* kAlignedStem = "aligned";  ///< Before the extension of the moving points.

constexpr const char* kCorrected = "corrected.nii.gz";
constexpr const char* kMotionTable = "motion.tsv";
constexpr const char* kMotionPlot = "motion.png";
constexpr const char* kPoses = "transforms.tfm";
constexpr const char* kMean = "mean.nii.gz";

constexpr const char* kTemplate = "template.nii.gz";
constexpr const char* kCheckpoint = "unfinished.cbor";

constexpr const char* kFusedLabels = "labels.nii.gz";
constexpr const char* kFusedSegments = "labels.seg.nrrd";
constexpr const char* kConfidence = "confidence.nii.gz";

/// What every result of its kind has.
std::vector<std::string> OfRegistration();
std::vector<std::string> OfAlignment(const std::string& extension);
std::vector<std::string> OfStabilization();

/// Adds the other files in `folder` to its report, as the field "outputs".
void ListInReport(const std::filesystem::path& folder);

/// The files of the result in `folder`, with its report last. One that has been replaced by a link, or has changed its
/// size, is no longer among them. There are none without a report of ours.
std::vector<std::filesystem::path> FoundIn(const std::filesystem::path& folder);

}  // namespace cudafilters::outputs
