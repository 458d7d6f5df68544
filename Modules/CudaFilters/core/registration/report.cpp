#include "core/registration/report.h"

#include "core/report/json.h"

namespace cudafilters {
namespace {

using report::Json;
using report::ListOf;
using report::RowsOf;
using report::ToJson;

Json ToJson(const InputSummary& input) {
  const Geometry& grid = input.geometry;
  return {{"name", input.name},
          {"checksum", input.checksum.empty() ? Json() : Json(input.checksum)},
          {"mask", input.maskName ? Json(*input.maskName) : Json()},
          {"size", ListOf(grid.size, grid.dimension)},
          {"spacing_mm", ListOf(grid.spacing, grid.dimension)},
          {"usable_voxels", input.usableVoxels},
          {"non_finite_voxels", input.nonFiniteVoxels},
          {"left_out",
           input.missingVoxels > 0
               ? Json{{"kind", NameOf(input.blank.kind)}, {"value", input.blank.value}, {"voxels", input.missingVoxels}}
               : Json()},
          {"notes", input.notes}};
}

Json ToJson(const Verdict& verdict) {
  const Evidence& evidence = verdict.evidence;
  return report::VerdictJson(verdict.doubts, {{"overlap", evidence.overlap},
                                              {"shared_information", evidence.sharedInformation},
                                              {"mean_drop", evidence.meanDrop},
                                              {"least_drop", evidence.leastDrop},
                                              {"rival_ratio", evidence.rivalRatio},
                                              {"rival_distance_mm", evidence.rivalDistance},
                                              {"distortion", evidence.distortion},
                                              {"structure", evidence.structure},
                                              {"structure_rival_ratio", evidence.structureRivalRatio},
                                              {"mirror_ratio", evidence.mirrorRatio},
                                              {"scale_ratio", evidence.scaleRatio}});
}

Json ToJson(const Geometry& grid) {
  return {{"size", ListOf(grid.size, grid.dimension)},
          {"spacing_mm", ListOf(grid.spacing, grid.dimension)},
          {"origin_mm", ListOf(grid.IndexToPhysical().offset, grid.dimension)},
          {"direction", RowsOf(grid.direction, grid.dimension)}};
}

Json ToJson(const DeformationSummary& deformation) {
  Json channels = Json::array();
  for (const ChannelSummary& channel : deformation.channels) {
    channels.push_back({{"metric", NameOf(channel.metric)},
                        {"weight", channel.weight},
                        {"likeness", channel.likeness ? Json(*channel.likeness) : Json()}});
  }
  return {{"channels", channels},
          {"displacement_mm", {{"mean", deformation.meanDisplacement}, {"max", deformation.largestDisplacement}}},
          {"jacobian",
           {{"min", deformation.leastJacobian},
            {"max", deformation.largestJacobian},
            {"log_std", deformation.logJacobianSpread},
            {"folded_share", deformation.foldedShare}}},
          {"inverse_error",
           {{"mean_mm", deformation.meanInverseError},
            {"max_mm", deformation.largestInverseError},
            {"mean_voxels", deformation.meanInverseErrorInVoxels}}},
          {"second_look",
           {{"agreement", deformation.secondLook.agreement},
            {"coarse_agreement", deformation.secondLook.coarseAgreement},
            {"rival_agreement", deformation.secondLook.rivalAgreement},
            {"rival_distance_mm", deformation.secondLook.distance},
            {"rival_distance_voxels", deformation.secondLook.distanceInVoxels}}},
          {"grid", ToJson(deformation.grid)},
          {"inverse_grid", ToJson(deformation.inverseGrid)}};
}

Json ToJson(const RegistrationSettings& settings, int dimension) {
  Json fields;
  VisitSettings(settings, [&](const char* name, const auto& value, const char* /*help*/) {
    using Value = std::decay_t<decltype(value)>;
    if constexpr (std::is_enum_v<Value>) {
      fields[name] = NameOf(value);
    } else if constexpr (std::is_arithmetic_v<Value>) {
      fields[name] = value;
    } else {
      fields[name] = value.value_or(0);
    }
  });
  fields["search"] = settings.search;
  fields["initial"] = ToJson(settings.initial, dimension);
  fields["initial_is_warp"] = settings.initialWarp.has_value();
  return fields;
}

Json MotionJson(const RegistrationResult& result, int dimension) {
  const MotionSummary motion = SummarizeMotion(result.transform, result.centre);
  return {{"centre_mm", ListOf(result.centre, dimension)}, {"translation_mm", ListOf(motion.translation, dimension)},
          {"distance_mm", Norm(motion.translation)},       {"rotation_degrees", motion.degrees},
          {"rotation_axis", ListOf(motion.axis, 3)},       {"euler_degrees", ListOf(motion.eulerDegrees, 3)},
          {"stretch", RowsOf(motion.stretch, dimension)}};
}

}  // namespace

std::string Describe(const Verdict& verdict) {
  return report::VerdictSentence(verdict.doubts, "The images are aligned");
}

std::string DescribeStrays(const RegistrationResult& result) {
  std::string names;
  for (const LandmarkResidual& landmark : result.landmarks) {
    if (landmark.stray) {
      names += Concat(names.empty() ? "" : ", ", "'", landmark.name, "' (", std::lround(landmark.distance), " mm off)");
    }
  }
  return names.empty()
             ? ""
             : "These landmarks disagree with the rest and were passed over: " + names + "; check their pairing.";
}

std::string ReportJson(const RegistrationResult& result) {
  const int dimension = result.fixed.geometry.dimension;
  Json plan = Json::array();
  for (const PlanStep& step : result.plan) {
    Json metrics = Json::array();
    for (const Metric metric : step.metrics) {
      metrics.push_back(NameOf(metric));
    }
    plan.push_back({{"stage", step.stage}, {"transform", NameOf(step.transform)}, {"metrics", metrics}});
  }
  Json stages = Json::array();
  for (const StageRecord& stage : result.stages) {
    stages.push_back({{"transform", NameOf(stage.transform)},
                      {"metric", NameOf(stage.metric)},
                      {"voxel_mm", stage.cell},
                      {"samples", stage.samples},
                      {"candidates", stage.candidates},
                      {"seconds", stage.seconds},
                      {"converged", stage.converged},
                      {"metric_history", stage.costs}});
  }
  Json landmarks = Json::array();
  for (const LandmarkResidual& landmark : result.landmarks) {
    landmarks.push_back({{"name", landmark.name}, {"residual_mm", landmark.distance}, {"used", !landmark.stray}});
  }
  const Json fields{{"version", kReportVersion},
                    {"cudafilters", Version()},
                    {"verdict", ToJson(result.verdict)},
                    {"motion", MotionJson(result, dimension)},
                    {"transform", ToJson(result.transform, dimension)},
                    {"deformation", result.deformation ? ToJson(*result.deformation) : Json()},
                    {"error_bound_mm", result.errorMap ? Json(result.errorMap->mean) : Json()},
                    {"landmarks", landmarks},
                    {"found_from", result.keptStart ? "initial" : "search"},
                    {"settings", ToJson(result.settings, dimension)},
                    {"fixed", ToJson(result.fixed)},
                    {"moving", ToJson(result.moving)},
                    {"backend", NameOf(result.backend)},
                    {"device", result.device},
                    {"seconds", report::SecondsJson(result.seconds)},
                    {"plan", plan},
                    {"stages", stages}};
  return report::ToText(fields);
}

}  // namespace cudafilters
