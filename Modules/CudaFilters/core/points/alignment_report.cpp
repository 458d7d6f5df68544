#include "core/points/alignment.h"
#include "core/pose/motion_summary.h"
#include "core/report/json.h"

namespace cudafilters {
namespace {

using report::Json;

Json ToJson(const PointSetSummary& set, int dimension) {
  return {{"name", set.name},     {"points", set.count},    {"centre", report::ListOf(set.centre, dimension)},
          {"radius", set.radius}, {"spacing", set.spacing}, {"inlier_share", set.inlierShare}};
}

Json ToJson(const AlignmentVerdict& verdict) {
  const AlignmentEvidence& evidence = verdict.evidence;
  return report::VerdictJson(verdict.doubts, {{"relative_residual", evidence.relativeResidual},
                                              {"coherence", evidence.coherence},
                                              {"rival_ratio", evidence.rivalRatio},
                                              {"rival_distance", evidence.rivalDistance},
                                              {"distortion", evidence.distortion},
                                              {"least_jacobian", evidence.leastJacobian},
                                              {"play", evidence.play}});
}

// Points come in any unit, so no name here ends in one.
Json MotionJson(const AlignmentResult& result) {
  const MotionSummary motion = SummarizeMotion(result.linear, result.centre);
  return {{"centre", report::ListOf(result.centre, result.dimension)},
          {"translation", report::ListOf(motion.translation, result.dimension)},
          {"distance", Norm(motion.translation)},
          {"rotation_degrees", motion.degrees},
          {"rotation_axis", report::ListOf(motion.axis, 3)},
          {"euler_degrees", report::ListOf(motion.eulerDegrees, 3)},
          {"stretch", report::RowsOf(motion.stretch, result.dimension)}};
}

// The grid of a chain's deformation, or null.
Json GridJson(const TransformChain& chain) {
  for (const TransformStep& step : chain.steps()) {
    if (const Geometry& grid = step.field.geometry; step.kind != TransformStep::Kind::Linear) {
      return {{"kind", step.kind == TransformStep::Kind::BSpline ? "bspline" : "displacement"},
              {"size", report::ListOf(grid.size, grid.dimension)},
              {"spacing", report::ListOf(grid.spacing, grid.dimension)},
              {"origin", report::ListOf(grid.IndexToPhysical().offset, grid.dimension)}};
    }
  }
  return {};
}

// Null for more pairs than landmarks come in, such as the vertices of two meshes.
Json PairsJson(const AlignmentResult& result) {
  constexpr std::size_t kMostListed = 10'000;
  Json pairs;
  if (result.pairs.size() <= kMostListed) {
    for (const PairResidual& pair : result.pairs) {
      pairs.push_back({{"fixed", report::ListOf(pair.fixed, result.dimension)},
                       {"moving", report::ListOf(pair.moving, result.dimension)},
                       {"residual", pair.residual}});
    }
  }
  return pairs;
}

}  // namespace

std::string Describe(const AlignmentVerdict& verdict) {
  return report::VerdictSentence(verdict.doubts, "The points are aligned");
}

std::string ReportJson(const AlignmentResult& result) {
  const int dimension = result.dimension;
  const AlignmentSettings& settings = result.settings;
  return report::ToText({{"version", kAlignmentReportVersion},
                         {"cudafilters", Version()},
                         {"verdict", ToJson(result.verdict)},
                         {"residual", result.residual},
                         {"inlier_share", result.inlierShare},
                         {"inlier_distance", result.inlierDistance},
                         {"motion", MotionJson(result)},
                         {"transform", report::ToJson(result.linear, dimension)},
                         {"deformation_grid", GridJson(result.transform)},
                         {"inverse_deformation_grid", GridJson(result.inverse)},
                         {"found_from", settings.paired ? "pairs" : (result.keptStart ? "initial" : "search")},
                         {"starts", result.starts},
                         {"iterations", result.iterations},
                         {"final_scale", result.finalScale},
                         {"settings",
                          {{"method", NameOf(settings.method)},
                           {"transform", NameOf(settings.transform)},
                           {"distance", NameOf(settings.distance)},
                           {"paired", settings.paired},
                           {"search", settings.search},
                           {"initial", report::ToJson(settings.initial, dimension)},
                           {"more_starts", settings.moreStarts.size()},
                           {"neighbours", settings.neighbours},
                           {"initial_scale", settings.initialScale},
                           {"final_scale", settings.finalScale},
                           {"stiffness", settings.stiffness}}},
                         {"fixed", ToJson(result.fixed, dimension)},
                         {"moving", ToJson(result.moving, dimension)},
                         {"backend", NameOf(result.backend)},
                         {"device", result.device},
                         {"seconds", report::SecondsJson(result.seconds)},
                         {"pairs", PairsJson(result)}});
}

}  // namespace cudafilters
