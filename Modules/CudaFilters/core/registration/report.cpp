#include "core/registration/report.h"

#include "core/registration/report_json.h"

namespace cudafilters {
namespace {

using report::Json;
using report::ListOf;
using report::RowsOf;
using report::ToJson;

constexpr double kDegreesPerRadian = 180 / kPi;

Json ToJson(const InputSummary& input) {
  const Geometry& grid = input.geometry;
  return {{"name", input.name},
          {"mask", input.maskName ? Json(*input.maskName) : Json()},
          {"size", ListOf(grid.size, grid.dimension)},
          {"spacing_mm", ListOf(grid.spacing, grid.dimension)},
          {"usable_voxels", input.usableVoxels},
          {"non_finite_voxels", input.nonFiniteVoxels},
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
                                              {"distortion", evidence.distortion}});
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
          {"grid", ToJson(deformation.grid)},
          {"inverse_grid", ToJson(deformation.inverseGrid)}};
}

Json MotionJson(const RegistrationResult& result, int dimension) {
  const MotionSummary motion = SummarizeMotion(result.transform, result.centre);
  return {{"centre_mm", ListOf(result.centre, dimension)}, {"translation_mm", ListOf(motion.translation, dimension)},
          {"distance_mm", Norm(motion.translation)},       {"rotation_degrees", motion.degrees},
          {"rotation_axis", ListOf(motion.axis, 3)},       {"euler_degrees", ListOf(motion.eulerDegrees, 3)},
          {"stretch", RowsOf(motion.stretch, dimension)}};
}

}  // namespace

MotionSummary SummarizeMotion(const Affine& transform, const Vec3& centre) {
  const Mat3 r = NearestRotation(transform.linear);
  const Vec3 skew{{r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]}};  // 2 · sin(angle) · axis
  const double twiceCosine = Trace(r) - 1;
  Vec3 axis = skew;
  if (twiceCosine < 0) {
    // Towards a half turn the skew part vanishes, while each row of this matrix is a multiple of the axis.
    const Mat3 outer = r + Transposed(r) - twiceCosine * Mat3{};
    axis = *std::max_element(outer.rows.begin(), outer.rows.end(),
                             [](const Vec3& a, const Vec3& b) { return Norm(a) < Norm(b); });
    axis = Dot(axis, skew) < 0 ? -1 * axis : axis;
  }
  const bool locked = std::hypot(r[2][0], r[2][2]) < 1e-9;  // At ±90° about x, the other two turns are one.
  const Vec3 euler{{std::asin(std::clamp(r[2][1], -1.0, 1.0)),
                    locked ? std::atan2(r[0][2], r[0][0]) : std::atan2(-r[2][0], r[2][2]),
                    locked ? 0 : std::atan2(-r[0][1], r[1][1])}};
  return {transform(centre) - centre, kDegreesPerRadian * std::atan2(Norm(skew), twiceCosine),
          Norm(axis) > 1e-12 ? Normalized(axis) : Vec3{{0, 0, 1}}, kDegreesPerRadian * euler,
          Transposed(r) * transform.linear};
}

std::string Describe(const Verdict& verdict) {
  return report::VerdictSentence(verdict.doubts, "The images are aligned");
}

std::string ReportJson(const RegistrationResult& result) {
  const int dimension = result.fixed.geometry.dimension;
  const RegistrationSettings& settings = result.settings;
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
  const Json fields{{"version", kReportVersion},
                    {"cudafilters", Version()},
                    {"verdict", ToJson(result.verdict)},
                    {"motion", MotionJson(result, dimension)},
                    {"transform", ToJson(result.transform, dimension)},
                    {"deformation", result.deformation ? ToJson(*result.deformation) : Json()},
                    {"found_from", result.keptStart ? "initial" : "search"},
                    {"settings",
                     {{"transform", NameOf(settings.transform)},
                      {"metric", NameOf(settings.metric)},
                      {"search", settings.search},
                      {"initial", ToJson(settings.initial, dimension)},
                      {"iterations", settings.iterations},
                      {"smoothness", settings.smoothness},
                      {"fill", settings.fill.value_or(0)}}},
                    {"fixed", ToJson(result.fixed)},
                    {"moving", ToJson(result.moving)},
                    {"backend", NameOf(result.backend)},
                    {"device", result.device},
                    {"seconds", report::SecondsJson(result.seconds)},
                    {"stages", stages}};
  return report::ToText(fields);
}

}  // namespace cudafilters
