#include <nanobind/stl/filesystem.h>

#include "binding.h"
#include "core/formats/companions.h"
#include "core/pictures/panels.h"
#include "core/report/outputs.h"
#include "core/report/publishing.h"
#include "core/sets/segments.h"

namespace cudafilters::python {
namespace {

using Path = std::filesystem::path;

outputs::IsInput AnyOf(const std::vector<Path>& inputs) {
  return [&inputs](const Path& file) {
    std::error_code absent;
    return std::any_of(inputs.begin(), inputs.end(),
                       [&](const Path& input) { return equivalent(file, input, absent); });
  };
}

}  // namespace

void BindResults(nb::module_& module) {
  module.attr("REPORT") = outputs::kReport;
  module.attr("TRANSFORM") = outputs::kTransform;
  module.attr("INVERSE") = outputs::kInverse;
  module.attr("OVERLAY") = outputs::kOverlay;
  module.attr("OVERLAY_ROWS_AFTER") = nb::make_tuple(kPanelPitch + kCaptionHeight, 2 * kPanelPitch);
  module.attr("WARPED") = outputs::kWarped;
  module.attr("ERROR_MAP") = outputs::kErrorMap;
  module.attr("ALIGNED_STEM") = outputs::kAlignedStem;
  module.attr("CORRECTED") = outputs::kCorrected;
  module.attr("MOTION_TABLE") = outputs::kMotionTable;
  module.attr("MOTION_PLOT") = outputs::kMotionPlot;
  module.attr("POSES") = outputs::kPoses;
  module.attr("MEAN") = outputs::kMean;
  module.attr("TEMPLATE") = outputs::kTemplate;
  module.attr("CHECKPOINT") = outputs::kCheckpoint;
  module.attr("FUSED_LABELS") = outputs::kFusedLabels;
  module.attr("FUSED_SEGMENTS") = outputs::kFusedSegments;
  module.attr("CONFIDENCE") = outputs::kConfidence;
  module.attr("REGISTRATION_OUTPUTS") = outputs::OfRegistration();

  module.def("require_no_image_spoiled", formats::RequireNoImageSpoiled);
  module.def("require_same_labels", RequireSameLabels);
  module.def("as_member", outputs::AsMember);

  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
  module.def("publish_files", outputs::PublishFiles, WithoutGil());
  module.def(
      "publish_result",
      [](const Path& staging, const std::vector<Path>& inputs) { outputs::PublishResult(staging, AnyOf(inputs)); },
      WithoutGil());
  module.def(
      "withdraw_group",
      [](const Path& folder, const std::vector<std::string>& kept, const std::vector<Path>& inputs) {
        outputs::WithdrawGroup(folder, kept, AnyOf(inputs));
      },
      WithoutGil());
  module.def(
      "withdraw_result",
      [](const Path& folder, const std::vector<Path>& inputs) { outputs::WithdrawResult(folder, AnyOf(inputs)); },
      WithoutGil());
}

}  // namespace cudafilters::python
