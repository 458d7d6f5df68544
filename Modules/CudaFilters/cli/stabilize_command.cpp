#include "cli/stabilize_command.h"

#include <charconv>
#include <iomanip>
#include <iostream>

#include "cli/filter_commands.h"
#include "cli/terminal.h"
#include "core/formats/fields.h"
#include "core/formats/pose_list.h"
#include "core/motion/by_volume.h"
#include "core/motion/motion_report.h"
#include "core/pictures/motion_plot.h"
#include "core/report/outputs.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/output_folder.h"
#include "io/pictures.h"

namespace cudafilters::cli {
namespace {

namespace fs = std::filesystem;

std::optional<std::int64_t> WholeNumber(const std::string& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

SeriesView ScalarVolumesOf(const io::Image& image) {
  const io::Layout& layout = image.layout;
  const std::string subject = Describe("The series", image.view());
  if (layout.IsColour() || (layout.components > 1 && layout.Volumes() > 1)) {
    throw InputError(Concat(subject, " has ", layout.components, " components in a voxel; give a series of scalars."));
  }
  if (layout.components * layout.Volumes() == 1) {
    throw InputError(subject + " holds a single volume; give a 4D image, or align two images with 'register'.");
  }
  return VolumesOf(image.view(), layout);
}

io::Image NewCorrected(const io::Image& series, std::int64_t volumes, const io::Image& onto, PixelType type) {
  const Geometry& grid = onto.geometry;
  if (static_cast<double>(volumes) * static_cast<double>(grid.Voxels()) > kMostValues) {
    throw InputError(Concat("On the reference's grid the corrected series would have more than ", kMostValues,
                            " values; give --grid series, or a coarser reference."));
  }
  io::Layout layout = formats::InSpaceOf(onto.layout, formats::Realigned(series.layout, &onto == &series));
  if (series.layout.components > 1) {
    layout.series = {{volumes, 1, 0}};
  }
  Geometry spatial = grid;
  spatial.dimension = 3;  // Time is NIfTI's fourth axis, even for slices.
  io::Image corrected(spatial, type, layout);
  return corrected;
}

// Returns a warning, or nothing.
std::string WriteOutputs(const io::Image& corrected, const StabilizeResult& result, const fs::path& folder) {
  const Silence silence;
  io::WriteImage(corrected, folder / outputs::kCorrected);
  io::Image mean(corrected.geometry, PixelType::Float32, formats::InSpaceOf(corrected.layout));
  AverageVolumes(SeriesOf(corrected.view(), corrected.layout.Volumes()), mean.mutableView());
  io::WriteImage(mean, folder / outputs::kMean);
  io::WriteText(formats::PoseListText(PosesOf(result), result.centre, result.geometry.dimension),
                folder / outputs::kPoses);
  const Picture plot = Plot(result);
  io::WritePicture(plot, folder / outputs::kMotionPlot);
  io::WriteText(MotionTable(result), folder / outputs::kMotionTable);
  io::WriteText(ReportJson(result), folder / outputs::kReport);
  return io::GeometryLoss(corrected, folder / outputs::kCorrected);
}

}  // namespace

ExitStatus RunStabilize(const StabilizeOptions& options) {
  StabilizeSettings settings = options.settings;
  settings.referenceVolume = WholeNumber(options.reference.value_or(""));
  std::optional<io::Image> image;
  std::optional<io::Image> reference;
  const auto read = [&] {
    if (options.reference && !settings.referenceVolume) {
      reference = io::ReadImage({*options.reference, "The reference image"});
      settings.referenceImage = reference->view();
    }
    image = io::ReadWholeImage(options.series, "The series");
  };
  const Context context = StartWhileReading(options.backend, read, options.series);
  const SeriesView series = ScalarVolumesOf(*image);
  io::OutputFolder folder(options.output, outputs::OfStabilization(),
                          {options.series, reference ? reference->name : ""});

  const io::Image& onto = reference && options.grid == CorrectedGrid::Reference ? *reference : *image;
  io::Image corrected = NewCorrected(*image, series.volumes, onto, options.outputType.value_or(image->type()));
  MutableImageView first = corrected.mutableView();
  first.geometry = onto.geometry;
  const StabilizeResult result = Stabilize(series, settings, SeriesOf(first, series.volumes), context);
  const std::vector<Affine> poses = PosesOf(result);
  corrected.layout = formats::TurnedByVolume(corrected.layout, image->layout, {poses.begin(), poses.end()});
  image.reset();
  std::string warning;
  folder.PublishResult([&](const fs::path& staging) { warning = WriteOutputs(corrected, result, staging); });
  Say(warning);

  ClearProgress();
  const DisplacementSummary displacement = SummarizeDisplacement(result);
  std::cout << std::fixed << std::setprecision(2) << "Aligned " << series.volumes << " volumes to "
            << (reference ? "'" + reference->name + "'" : Concat("volume ", result.referenceVolume)) << ", on "
            << result.backend << " (" << result.device << "). The framewise displacement is " << displacement.mean
            << " mm on average and " << displacement.largest << " mm at most. The results are in '" << options.output
            << "'." << std::endl;
  if (result.Doubtful()) {
    Say(Describe(result));
    return ExitStatus::Doubtful;
  }
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
