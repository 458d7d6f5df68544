#include <iostream>

#include "cli/output_image.h"
#include "cli/point_commands.h"
#include "cli/same_grid.h"
#include "cli/terminal.h"
#include "core/formats/fields.h"
#include "core/mahalanobis/mahalanobis.h"
#include "io/covariance_file.h"
#include "io/image_reader.h"
#include "io/output_folder.h"
#include "io/point_file.h"
#include "io/sample_file.h"
#include "io/text_cells.h"

namespace cudafilters::cli {
namespace {

// As text this many distances are 2 GB.
constexpr double kMostPairs = 1e8;

struct Inputs {
  io::SampleFile query;
  io::SampleFile reference;
  std::optional<io::Image> mask{};
  std::vector<double> covariance{};
};

Inputs ReadInputs(const MahalanobisOptions& options) {
  Inputs inputs{io::ReadSamples(options.query, "The query"), io::ReadSamples(options.reference, "The reference")};
  io::MatchDimensions(inputs.query, inputs.reference);
  const io::Image& reference = inputs.reference.image;
  if (options.mask) {
    RequireSameGrid(reference, inputs.mask.emplace(io::ReadImage({*options.mask, "The mask"})));
  }
  if (options.covariance) {
    inputs.covariance = io::ReadCovariance(*options.covariance, reference.layout.components);
  }
  return inputs;
}

void RequireConsistent(const MahalanobisOptions& options, const Inputs& inputs) {
  if (options.neighbours && options.target != DistanceTarget::Nearest) {
    throw InputError("--neighbours counts nearest rows; add --to nearest.");
  }
  if (options.target != DistanceTarget::Distribution && (inputs.query.isImage || inputs.reference.isImage)) {
    throw InputError(Concat("--to ", NameOf(options.target), " compares rows, not images; give tables or points."));
  }
  const double pairs = static_cast<double>(inputs.query.image.geometry.Voxels()) *
                       static_cast<double>(inputs.reference.image.geometry.Voxels());
  if (options.target == DistanceTarget::All && pairs > kMostPairs) {
    throw InputError(Concat("--to all would write ", pairs, " distances, and the limit is ", kMostPairs,
                            "; give fewer rows, or choose --to nearest."));
  }
  if (const bool text = io::PointFormatOf(options.output) == io::PointFormat::Columns; text == inputs.query.isImage) {
    throw InputError(Concat("The output '", options.output, "' does not suit the query; end its name with ",
                            text ? "an image's extension, such as .nii.gz." : ".csv, .tsv or .txt."));
  }
}

Distribution DistributionOf(const MahalanobisOptions& options, const Inputs& inputs, const Context& context) {
  const ImageView reference = inputs.reference.image.view();
  Distribution distribution;
  if (options.covariance && !inputs.reference.isImage && reference.geometry.Voxels() == 1) {
    const auto* row = static_cast<const double*>(reference.pixels.data);
    distribution.mean.assign(row, row + reference.pixels.components);
  } else {
    distribution =
        EstimateDistribution(reference, inputs.mask ? std::optional(inputs.mask->view()) : std::nullopt, context);
  }
  if (options.covariance) {
    distribution = {distribution.mean, inputs.covariance, 0, *options.covariance};
  }
  return Regularized(distribution, options.regularization);
}

std::string DistanceTable(const MahalanobisOptions& options, const Inputs& inputs, const Distribution& distribution,
                          const Context& context) {
  const ImageView query = inputs.query.image.view();
  const ImageView reference = inputs.reference.image.view();
  const io::Dialect dialect = io::DialectOf(LowerCase(std::filesystem::path(options.output).extension()));
  std::string text;
  if (options.target == DistanceTarget::Nearest) {
    const int count = options.neighbours.value_or(1);
    const auto nearest = MahalanobisNeighbours(query, reference, distribution, count, context);
    text = dialect.Join({"query", "reference", "distance"});
    for (std::size_t i = 0; i < nearest.size(); ++i) {
      text += dialect.Join(
          {std::to_string(i / count + 1), std::to_string(nearest[i].index + 1), dialect.Spell(nearest[i].distance)});
    }
    return text;
  }
  Geometry grid = query.geometry;
  const bool all = options.target == DistanceTarget::All;
  const std::int64_t width = all ? reference.geometry.Voxels() : 1;
  std::vector<double> distances(width * query.geometry.Voxels());
  if (all) {
    grid.size = {width, query.geometry.Voxels(), 1};
    MahalanobisPairDistances(query, reference, distribution, MutableViewOf(distances.data(), grid), context);
  } else {
    MahalanobisDistances(query, distribution, MutableViewOf(distances.data(), grid), context);
  }
  for (std::size_t i = 0; i < distances.size(); ++i) {
    text += dialect.Spell(distances[i]) + ((i + 1) % width == 0 ? '\n' : dialect.separator);
  }
  return text;
}

// Shows which columns were taken for dimensions.
void Summarize(const MahalanobisOptions& options, const io::SampleFile& query) {
  constexpr std::size_t kMostListed = 12;
  std::string listed;
  for (std::size_t i = 0; i < query.headings.size() && query.headings.size() <= kMostListed; ++i) {
    listed +=
        (i == 0 ? " (" : ", ") + io::PlainHeading(query.headings[i]) + (i + 1 == query.headings.size() ? ")" : "");
  }
  std::cout << "Measured " << query.image.geometry.Voxels() << (query.isImage ? " voxels in " : " rows in ")
            << query.image.layout.components << "D" << listed << ". The distances are in '" << options.output << "'.\n";
}

}  // namespace

ExitStatus RunMahalanobis(const MahalanobisOptions& options) {
  std::optional<Inputs> read;
  const Context context = StartWhileReading(options.backend, [&] { read = ReadInputs(options); });
  const Inputs& inputs = *read;
  RequireConsistent(options, inputs);
  io::OutputFile file(options.output,
                      {options.query, options.reference, options.mask.value_or(""), options.covariance.value_or("")});
  const Distribution distribution = DistributionOf(options, inputs, context);
  if (!inputs.query.isImage) {
    const std::string text = DistanceTable(options, inputs, distribution, context);
    ClearProgress();
    file.Publish([&](const std::filesystem::path& path) { io::WriteText(text, path); });
    Summarize(options, inputs.query);
    return ExitStatus::Done;
  }
  io::Image distances(inputs.query.image.geometry, PixelType::Float32, formats::InSpaceOf(inputs.query.image.layout));
  MahalanobisDistances(inputs.query.image.view(), distribution, distances.mutableView(), context);
  PublishImage(file, distances);
  Summarize(options, inputs.query);
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
