#include "core/motion/motion_report.h"

#include <iomanip>

#include "core/report/json.h"

namespace cudafilters {
namespace {

using report::Json;
using report::ListOf;

std::vector<std::string> Doubts(const StabilizeResult& result, std::size_t mostVolumes) {
  std::vector<std::string> doubts;
  if (result.referenceImage && !result.referenceImage->doubts.empty()) {
    doubts.push_back("against the reference image, " + result.referenceImage->doubts.front());
  }
  const std::vector<std::int64_t> volumes = result.DoubtfulVolumes();
  for (std::size_t i = 0; i < std::min(volumes.size(), mostVolumes); ++i) {
    doubts.push_back(Concat("for volume ", volumes[i], ", ", result.volumes[volumes[i]].doubts.front()));
  }
  if (volumes.size() > mostVolumes) {
    doubts.push_back(Concat("the report lists all ", volumes.size(), " doubtful volumes"));
  }
  return doubts;
}

Json ToJson(const VolumePlacement& placement, int dimension) {
  return {{"transform", report::ToJson(placement.transform, dimension)},
          {"found_by", NameOf(placement.source)},
          {"correlation", placement.correlation},
          {"doubts", placement.doubts}};
}

}  // namespace

DisplacementSummary SummarizeDisplacement(const StabilizeResult& result) {
  DisplacementSummary summary;
  for (std::size_t volume = 1; volume < result.volumes.size(); ++volume) {
    const double displacement = result.volumes[volume].framewiseDisplacement;
    summary.mean += displacement / static_cast<double>(result.volumes.size() - 1);
    if (displacement > summary.largest) {
      summary.largest = displacement;
      summary.largestAt = static_cast<std::int64_t>(volume);
    }
  }
  return summary;
}

std::vector<Affine> PosesOf(const StabilizeResult& result) {
  std::vector<Affine> poses(result.volumes.size());
  std::transform(result.volumes.begin(), result.volumes.end(), poses.begin(),
                 [](const VolumeMotion& volume) { return volume.transform; });
  return poses;
}

std::string Describe(const StabilizeResult& result) {
  return report::VerdictSentence(Doubts(result, 3), "The volumes are aligned");
}

std::string MotionTable(const StabilizeResult& result) {
  std::ostringstream table;
  table.imbue(std::locale::classic());
  table << "trans_x\ttrans_y\ttrans_z\trot_x\trot_y\trot_z\tframewise_displacement\tdoubtful\n" << std::fixed;
  const auto cell = [&](double value, int digits) {
    table << std::setprecision(digits) << (std::abs(value) < std::pow(10, -digits) / 2 ? 0 : value) << '\t';
  };
  for (const VolumeMotion& volume : result.volumes) {
    for (const double shift : volume.translation.entries) {
      cell(shift, 6);
    }
    for (const double angle : volume.radians.entries) {
      cell(angle, 8);
    }
    if (&volume == &result.volumes.front()) {
      table << "n/a\t";
    } else {
      cell(volume.framewiseDisplacement, 6);
    }
    table << (volume.doubts.empty() ? 0 : 1) << '\n';
  }
  return table.str();
}

std::string ReportJson(const StabilizeResult& result) {
  const int dimension = result.geometry.dimension;
  Json volumes = Json::array();
  for (const VolumeMotion& volume : result.volumes) {
    Json entry{{"translation_mm", ListOf(volume.translation, dimension)},
               {"rotation_radians", ListOf(volume.radians, 3)},
               {"framewise_displacement_mm", volumes.empty() ? Json() : Json(volume.framewiseDisplacement)}};
    entry.update(ToJson(volume, dimension));
    volumes.push_back(std::move(entry));
  }
  Json image;
  if (result.referenceImage) {
    image = ToJson(*result.referenceImage, dimension);
    image["name"] = result.referenceName;
  }
  Json verdict = report::VerdictJson(Doubts(result, result.volumes.size()), {});
  verdict.erase("evidence");
  verdict["doubtful_volumes"] = result.DoubtfulVolumes();
  const DisplacementSummary displacement = SummarizeDisplacement(result);
  return report::ToText(
      {{"version", kMotionReportVersion},
       {"cudafilters", Version()},
       {"verdict", verdict},
       {"framewise_displacement_mm",
        {{"mean", displacement.mean}, {"max", displacement.largest}, {"max_at", displacement.largestAt}}},
       {"reference", {{"volume", result.referenceVolume}, {"image", image}}},
       {"centre_mm", ListOf(result.centre, dimension)},
       {"settings", {{"interpolation", NameOf(result.interpolation)}, {"fill", result.fill}}},
       {"series",
        {{"name", result.seriesName},
         {"volumes", result.volumes.size()},
         {"size", ListOf(result.geometry.size, dimension)},
         {"spacing_mm", ListOf(result.geometry.spacing, dimension)}}},
       {"backend", NameOf(result.backend)},
       {"device", result.device},
       {"seconds", report::SecondsJson(result.seconds)},
       {"volumes", volumes}});
}

}  // namespace cudafilters
