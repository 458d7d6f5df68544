#include "core/fusion/fuse.h"

#include <map>

#include "core/fusion/voting.h"
#include "core/image/backend_choice.h"
#include "core/image/grids.h"
#include "core/image/host_image.h"
#include "core/image/masked_image.h"
#include "core/report/json.h"
#include "core/report/pace.h"
#include "core/sets/label_checks.h"
#include "core/sets/surfaces.h"

namespace cudafilters {
namespace {

void ValidateAtlas(const ImageView& image, const Atlas& atlas, const Context& context) {
  for (const auto& [view, role] : {std::pair(&atlas.image, "The atlas"), std::pair(&atlas.labels, "The label map")}) {
    const std::string subject = Describe(role, *view);
    Validate(view->geometry, subject);
    if (view->geometry.dimension != image.geometry.dimension) {
      throw InputError(Concat(subject, " is ", view->geometry.dimension, "D but the image is ",
                              image.geometry.dimension, "D; give images of one dimension."));
    }
  }
  RequireLabelMap(atlas.labels, !atlas.segments.empty(), "give each atlas's image first and its labels second",
                  context);
  RequireLabelsOn(atlas.image, "its atlas", atlas.labels, 0.5, context);
}

std::vector<FusedLabel> Tally(const MutableImageView& labels, const MutableImageView& confidence,
                              const Context& context) {
  const HostImage chosen(ReadOnly(labels), context);
  const HostImage shares(ReadOnly(confidence), context);
  const Geometry& grid = labels.geometry;
  std::map<std::int64_t, std::array<double, 2>> sums;
  for (Index3 at{}; at[2] < grid.size[2]; ++at[2]) {
    for (at[1] = 0; at[1] < grid.size[1]; ++at[1]) {
      for (at[0] = 0; at[0] < grid.size[0]; ++at[0]) {
        if (const double label = chosen.view().pixels.Load(at); label != 0) {
          auto& [voxels, share] = sums[static_cast<std::int64_t>(label)];
          voxels += 1;
          share += shares.view().pixels.Load(at);
        }
      }
    }
  }
  std::vector<FusedLabel> tally;
  for (const auto& [label, sum] : sums) {
    tally.push_back({label, sum[0] * VoxelVolume(grid), sum[1] / sum[0]});
  }
  return tally;
}

void AddDoubts(FusionResult& result) {
  const auto trusted = [](const AtlasRecord& atlas) { return !atlas.verdict.Doubtful(); };
  if (std::none_of(result.atlases.begin(), result.atlases.end(), trusted)) {
    result.doubts.push_back("no atlas is aligned beyond doubt, and for the first " +
                            result.atlases.front().verdict.doubts.front());
  }
  for (const AtlasRecord& atlas : result.atlases) {
    if (!atlas.used) {
      result.doubts.push_back(
          Concat("the atlas '", atlas.image, "' was left out, since ", atlas.verdict.doubts.front()));
    }
  }
  if (result.labels.empty()) {
    result.doubts.emplace_back("no voxel got a label");
  }
}

}  // namespace

PixelType FusedType(const std::vector<Atlas>& atlases) {
  PixelType type = atlases.empty() ? PixelType::UInt8 : atlases.front().labels.pixels.type;
  for (const Atlas& atlas : atlases) {
    type = atlas.labels.pixels.type == type ? type : PixelType::Int32;
  }
  return type;
}

FusionResult Fuse(const ImageView& image, const std::vector<Atlas>& atlases, const RegistrationSettings& settings,
                  const MutableImageView& labels, const MutableImageView& confidence, const Context& context) {
  Validate(settings);
  Validate(image.geometry, Describe("The image", image));
  if (atlases.empty()) {
    throw InputError("There is no atlas; give at least one image with its labels.");
  }
  for (const MutableImageView* output : {&labels, &confidence}) {
    if (!IsSameGrid(image.geometry, output->geometry) || output->pixels.components != 1) {
      throw InputError("The fused labels or their confidence are not on the image's grid; give scalar images on it.");
    }
  }
  const auto count = static_cast<double>(atlases.size());
  JobCost cost = JobCost{count * (1 + 4e-5 * ValuesIn(image)), 0.05 * count}.With(image).With(labels).With(confidence);
  for (const Atlas& atlas : atlases) {
    cost.With(atlas.image).With(atlas.labels);
  }
  const Executor executor(Settle(context, cost));
  Context quiet = context;
  quiet.backend = executor.backend();
  quiet.progress = {};

  FusionResult result;
  result.name = image.name;
  result.checksum = Checksum(executor, {executor, image, "The image"});
  result.settings = settings;
  result.settings.errorMap = true;
  result.backend = executor.backend();
  result.device = executor.DeviceName();
  PhaseTimer timer;
  executor.Progress(0, "checking the atlases");
  std::vector<std::vector<double>> known;
  for (const Atlas& atlas : atlases) {
    ValidateAtlas(image, atlas, quiet);
    known.push_back(fusion::LabelsOf(atlas.labels, quiet));
    if (!Holds(labels.pixels.type, known.back().front()) || !Holds(labels.pixels.type, known.back().back())) {
      throw InputError(Describe("The label map", atlas.labels) +
                       " has a label that the fused map cannot hold; give all maps one pixel type.");
    }
    MergeSegments(result.segments, atlas.segments, Describe("The label map", atlas.labels));
  }
  result.segments = SegmentsOn(image.geometry, std::move(result.segments));
  timer.Finish("check");

  // Doubtful atlases are kept only until one is trusted.
  std::optional<fusion::Voting> voting(std::in_place, executor, image);
  bool anyTrusted = false;
  Pace pace;
  for (std::size_t i = 0; i < atlases.size(); ++i) {
    Context part = quiet;
    part.progress = [&](double fraction, const std::string& /*stage*/) {
      const double done = 0.95 * (static_cast<double>(i) + fraction) / count;
      executor.Progress(done, pace.Tell(Concat("atlas ", i + 1, " of ", atlases.size()), done));
    };
    const RegistrationResult found = Register({image, atlases[i].image}, result.settings, {}, part);
    const bool trusted = !found.verdict.Doubtful();
    if (trusted && !std::exchange(anyTrusted, true) && i > 0) {
      voting.emplace(executor, image);
      std::for_each(result.atlases.begin(), result.atlases.end(), [](AtlasRecord& atlas) { atlas.used = false; });
    }
    result.atlases.push_back({atlases[i].image.name, atlases[i].labels.name, found.verdict, trusted || !anyTrusted});
    if (result.atlases.back().used) {
      voting->Add(atlases[i], known[i], found.chain, found.errorMap.value().view);
    }
  }
  timer.Finish("register");
  executor.Progress(0.95, "voting");
  voting->Count(labels, confidence);
  result.labels = Tally(labels, confidence, quiet);
  timer.Finish("vote");
  result.seconds = timer.seconds();
  AddDoubts(result);
  executor.Progress(1, "voting");
  return result;
}

std::string Describe(const FusionResult& result) {
  return report::VerdictSentence(result.doubts, "Every atlas is aligned");
}

std::string ReportJson(const FusionResult& result) {
  using report::Json;
  Json atlases = Json::array();
  for (const AtlasRecord& atlas : result.atlases) {
    atlases.push_back({{"image", atlas.image},
                       {"labels", atlas.labels},
                       {"used", atlas.used},
                       {"reasons", atlas.verdict.doubts},
                       {"structure", atlas.verdict.evidence.structure}});
  }
  Json labels = Json::array();
  double mean = 0;
  for (const FusedLabel& label : result.labels) {
    labels.push_back({{"label", label.label}, {"volume_mm3", label.volume}, {"confidence", label.confidence}});
    mean += label.confidence / static_cast<double>(result.labels.size());
  }
  const auto used =
      std::count_if(result.atlases.begin(), result.atlases.end(), [](const auto& one) { return one.used; });
  return report::ToText(
      {{"version", 1},
       {"cudafilters", Version()},
       {"verdict", report::VerdictJson(result.doubts, {{"atlases_used", used}, {"confidence", mean}})},
       {"fixed", {{"name", result.name}, {"checksum", result.checksum}}},
       {"settings",
        {{"transform", NameOf(result.settings.transform)},
         {"metric", NameOf(result.settings.metric)},
         {"smoothness", result.settings.smoothness}}},
       {"backend", NameOf(result.backend)},
       {"device", result.device},
       {"seconds", report::SecondsJson(result.seconds)},
       {"atlases", atlases},
       {"labels", labels}});
}

}  // namespace cudafilters
