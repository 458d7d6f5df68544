#include <iostream>

#include "cli/commands.h"
#include "cli/histogram_plot.h"
#include "cli/same_grid.h"
#include "cli/terminal.h"
#include "io/image_writer.h"
#include "io/output_folder.h"
#include "io/pictures.h"

namespace cudafilters::cli {
namespace {

Binning BinningFor(const HistogramOptions& options, std::size_t image) {
  Binning binning{options.bins};
  if (const std::vector<double>& range = options.range; !range.empty()) {
    binning.range = ValueRange{range[2 * image % range.size()], range[(2 * image + 1) % range.size()]};
  }
  return binning;
}

}  // namespace

ExitStatus RunHistogram(const HistogramOptions& options) {
  if (options.range.size() > 2 * options.images.size()) {
    throw InputError("--range is given more often than there are images; give it once, or once for each.");
  }
  if (options.plot &&
      (LowerCase(std::filesystem::path(*options.plot).extension()) != ".png" || *options.plot == options.output)) {
    throw InputError("--plot cannot be '" + *options.plot + "'; give a .png file of its own.");
  }
  std::vector<io::Image> images;
  const Context context = StartWhileReading(options.backend, [&] {
    for (const std::string& path : options.images) {
      images.push_back(io::ReadImage({path, "The image", options.volume, "--volume"}));
    }
    if (options.mask) {
      images.push_back(io::ReadImage({*options.mask, "The mask"}));
    }
  });
  std::vector<std::string> inputs;
  for (const io::Image& image : images) {
    RequireSameGrid(images.front(), image);
    inputs.push_back(image.name);
  }
  const std::optional<ImageView> mask = options.mask ? std::optional(images.back().view()) : std::nullopt;
  io::OutputFile json(options.output, inputs);
  std::optional<io::OutputFile> plot;
  if (options.plot) {
    plot.emplace(*options.plot, inputs);
  }

  const auto publish = [&](const auto& histogram) {
    ClearProgress();
    const Silence silence;
    json.Publish([&](const std::filesystem::path& path) {
      io::WriteText(HistogramJson(histogram), path);
      if (plot) {
        const Picture picture = Plot(histogram);
        plot->Publish([&](const std::filesystem::path& file) { io::WritePicture(picture, file); });
      }
    });
  };
  if (options.images.size() == 1) {
    publish(ComputeHistogram(images[0].view(), BinningFor(options, 0), mask, context));
  } else {
    const JointHistogram joint = ComputeJointHistogram(images[0].view(), images[1].view(),
                                                       {BinningFor(options, 0), BinningFor(options, 1)}, mask, context);
    publish(joint);
    std::cout << "Mutual information: " << joint.information.mutual << " nats\n";
  }
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
