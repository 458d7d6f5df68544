#include "cli/point_commands.h"

#include <iomanip>
#include <iostream>
#include <map>

#include "cli/align_command.h"
#include "cli/moved_points.h"
#include "cli/overlap_command.h"
#include "cli/terminal.h"
#include "core/pictures/point_overlay.h"
#include "core/registration/report.h"
#include "core/report/outputs.h"
#include "core/sets/surfaces.h"
#include "io/covariance_file.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/output_folder.h"
#include "io/pictures.h"
#include "io/point_file.h"
#include "io/point_pairs.h"

namespace cudafilters::cli {
namespace {

AlignmentSettings SettingsOf(const AlignOptions& options, int dimension) {
  AlignmentSettings settings = options.settings;
  const bool noisy = options.fixedCovariance || options.movingCovariance;
  settings.distance = options.distance.value_or(noisy ? PointDistance::Mahalanobis : PointDistance::Euclidean);
  if (noisy && settings.distance == PointDistance::Euclidean) {
    throw InputError("--distance euclidean has no use for a covariance; leave out one of the two options.");
  }
  settings.search = LowerCase(options.initial) == "search";
  if (!settings.search && LowerCase(options.initial) != "none") {
    settings.initial = io::ReadLinearTransform(options.initial, dimension, "The initial transform");
  }
  return settings;
}

bool NamesLabelMap(const std::string& path) {
  return io::PointFormatOf(path) == io::PointFormat::None && io::NamesImage(path);
}

io::PointList ReadSurface(const std::string& path, const char* role, const std::optional<std::int64_t>& label) {
  if (!NamesLabelMap(path)) {
    if (label) {
      throw InputError(
          Concat(role, " '", path, "' is no label map, so it has no label ", *label, "; leave that option out."));
    }
    return io::ReadPoints(path, role);
  }
  const io::Image map = ReadLabels(path);
  io::PointList set;
  set.name = path;
  set.dimension = map.geometry.dimension;
  set.points = SurfacePoints(map.view(), map.layout.segmentation, label, "The label map");
  return set;
}

}  // namespace

AlignInputs::Side::Side(const std::string& path, const char* role, const std::optional<std::string>& covariance,
                        const std::optional<std::int64_t>& label)
    : set(ReadSurface(path, role, label)), view(ViewOf(set.points, set.dimension, set.name)) {
  if (covariance) {
    view.covariances = io::ReadCovariances(*covariance, set);
  }
}

void AlignInputs::Side::Select(const std::vector<std::size_t>& indices) {
  std::vector<Mat3> covariances;
  for (const std::size_t index : indices) {
    selected.push_back(set.points[index]);
    if (!view.covariances.empty()) {
      covariances.push_back(view.covariances[view.covariances.size() > 1 ? index : 0]);
    }
  }
  view = ViewOf(selected, set.dimension, set.name);
  view.covariances = std::move(covariances);
}

AlignInputs::AlignInputs(const AlignOptions& options)
    : fixed(options.fixed, "The fixed point set", options.fixedCovariance, options.fixedLabel),
      moving(options.moving, "The moving point set", options.movingCovariance, options.movingLabel),
      settings(SettingsOf(options, fixed.set.dimension)) {
  if (settings.paired && (NamesLabelMap(options.fixed) || NamesLabelMap(options.moving))) {
    throw InputError("The surface of a label map has no points to pair; leave out --paired.");
  }
  if (const auto pairs = settings.paired && options.byName ? io::PairByName(fixed.set, moving.set) : std::nullopt) {
    fixed.Select(pairs->fixed);
    moving.Select(pairs->moving);
  } else if (settings.paired) {
    io::RequireSameUnplaced(fixed.set, moving.set);
  }
}

std::string Summary(const AlignmentResult& result) {
  const MotionSummary motion = SummarizeMotion(result.linear, result.centre);
  return Concat(std::setprecision(4), "Moved by ", Norm(motion.translation), " and turned ", motion.degrees,
                " degrees, with a residual of ", result.residual, " and ", std::lround(100 * result.inlierShare),
                "% inliers, on ", result.backend, " (", result.device, ").");
}

ExitStatus RunAlign(const AlignOptions& options) {
  std::optional<AlignInputs> inputs;
  std::map<std::string, io::PointList> carried;
  const Context context = StartWhileReading(options.backend, [&] {
    inputs.emplace(options);
    for (const std::string& path : options.points) {
      const std::string name = outputs::kCarriedPrefix + std::filesystem::path(path).filename().string();
      const auto [entry, isNew] = carried.emplace(name, io::ReadPoints(path));
      if (!isNew) {
        throw InputError("Two inputs would both be carried to '" + name + "'; rename one of them.");
      }
      if (entry->second.dimension < inputs->moving.set.dimension) {
        throw InputError("The point file '" + path + "' is 2D but the moving set is 3D; give points in its space.");
      }
      io::RequireWritable(entry->second, name);
    }
  });
  const std::string extension = NamesLabelMap(options.moving) ? ".csv" : io::PointExtension(options.moving);
  std::vector<std::string> names = outputs::OfAlignment(extension);
  std::vector<std::string> paths{options.fixed, options.moving, options.fixedCovariance.value_or(""),
                                 options.movingCovariance.value_or(""), options.initial};
  for (const auto& [name, set] : carried) {
    names.push_back(name);
    paths.push_back(set.name);
  }
  io::OutputFolder folder(options.output, names, paths);

  const AlignmentResult result = Align(inputs->fixed.view, inputs->moving.view, inputs->settings, context);
  const io::PointList aligned = Moved(inputs->moving.set, result.inverse, context);
  ClearProgress();
  folder.PublishResult([&](const std::filesystem::path& staging) {
    const Silence silence;
    io::WritePoints(aligned, staging / (outputs::kAlignedStem + extension));
    for (const auto& [name, set] : carried) {
      io::WritePoints(Moved(set, result.inverse, context), staging / name);
    }
    const Picture overlay =
        DrawPointOverlay(inputs->fixed.set.points, inputs->moving.set.points, aligned.points, result);
    io::WritePicture(overlay, staging / outputs::kOverlay);
    io::WriteTransform(result.transform, result.centre, result.dimension, staging / outputs::kTransform);
    io::WriteTransform(result.inverse, result.linear(result.centre), result.dimension, staging / outputs::kInverse);
    io::WriteText(ReportJson(result), staging / outputs::kReport);
  });

  std::cout << Summary(result) << " The results are in '" << options.output << "'." << std::endl;
  if (result.verdict.Doubtful()) {
    Say(Describe(result.verdict));
    return ExitStatus::Doubtful;
  }
  return ExitStatus::Done;
}

ExitStatus RunTransformPoints(const TransformPointsOptions& options) {
  if (options.transforms.empty()) {
    throw InputError("No transform was given; add --transform FILE or --inverse-transform FILE.");
  }
  io::PointList set;
  TransformChain chain;
  const Context context = StartWhileReading(options.backend, [&] {
    set = io::ReadPoints(options.input);
    io::RequireWritable(set, options.output);
    chain = io::ReadTransforms(options.transforms, set.dimension, options.backend);
  });
  io::OutputFile file(options.output, io::WithPathsOf(options.transforms, {options.input}));
  set = Moved(std::move(set), chain, context);
  ClearProgress();
  file.Publish([&](const std::filesystem::path& path) { io::WritePoints(set, path); });
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
