#include <deque>
#include <iostream>

#include "cli/overlap_command.h"
#include "cli/study_commands.h"
#include "cli/terminal.h"
#include "core/formats/fields.h"
#include "core/fusion/fuse.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/output_folder.h"

namespace cudafilters::cli {

ExitStatus RunFuse(const FuseOptions& options) {
  Validate(options.settings);
  std::deque<io::Image> images;
  std::vector<Atlas> atlases;
  std::vector<std::string> paths{options.image};
  const auto read = [&] {
    images.push_back(io::ReadImage({options.image}));
    for (const auto& [imagePath, labelsPath] : options.atlases) {
      const io::Image& atlas = images.emplace_back(io::ReadImage({imagePath, "The atlas"}));
      const io::Image& labels = images.emplace_back(ReadLabels(labelsPath));
      atlases.push_back({atlas.view(), labels.view(), labels.layout.segments});
      paths.insert(paths.end(), {imagePath, labelsPath});
    }
  };
  const Context context = StartWhileReading(options.backend, read, options.image);
  io::OutputFolder folder(options.output, {outputs::kFusedLabels, outputs::kConfidence, outputs::kReport}, paths);

  const io::Image& image = images.front();
  io::Image labels(image.geometry, FusedType(atlases), formats::InSpaceOf(image.layout));
  labels.layout.segmentation = true;
  io::Image confidence(image.geometry, PixelType::Float32, formats::InSpaceOf(image.layout));
  const FusionResult result =
      Fuse(image.view(), atlases, options.settings, labels.mutableView(), confidence.mutableView(), context);
  std::string loss;
  folder.PublishResult([&](const std::filesystem::path& staging) {
    const Silence silence;
    io::WriteImage(labels, staging / outputs::kFusedLabels);
    io::WriteImage(confidence, staging / outputs::kConfidence);
    if (!result.segments.empty()) {
      labels.layout.segments = result.segments;
      io::WriteImage(labels, staging / outputs::kFusedSegments);
    }
    io::WriteText(ReportJson(result), staging / outputs::kReport);
    loss = io::GeometryLoss(labels, staging / outputs::kFusedLabels);
  });
  Say(loss);

  ClearProgress();
  const auto used =
      std::count_if(result.atlases.begin(), result.atlases.end(), [](const auto& one) { return one.used; });
  std::cout << "Fused " << used << " of " << atlases.size() << " atlases, on " << result.backend << " ("
            << result.device << "). The results are in '" << options.output << "'." << std::endl;
  if (!result.doubts.empty()) {
    Say(Describe(result));
    return ExitStatus::Doubtful;
  }
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
