#include <iostream>

#include "cli/files/covariance_file.h"
#include "cli/files/image_reader.h"
#include "cli/files/image_writer.h"
#include "cli/files/output_folder.h"
#include "cli/files/point_file.h"
#include "cli/files/sample_file.h"
#include "cli/files/text_cells.h"
#include "cli/point_commands.h"
#include "cli/terminal.h"
#include "core/mahalanobis/mahalanobis.h"

namespace cudafilters::cli {
namespace {

// As text this many distances are 2 GB.
constexpr double kMostPairs = 1e8;

struct Inputs {
  SampleFile query;
  SampleFile reference;
  std::optional<Image> mask{};
  std::vector<double> covariance{};
};

Inputs ReadInputs(const MahalanobisOptions& options) {
  Inputs inputs{ReadSamples(options.query, "The query"), ReadSamples(options.reference, "The reference")};
  MatchDimensions(inputs.query, inputs.reference);
  const Image& reference = inputs.reference.image;
  if (options.mask) {
    constexpr double kTolerance = 0.01;  // Of a voxel.
    const Geometry grid = inputs.mask.emplace(ReadImage({*options.mask, "The mask"})).geometry;
    if (grid.size != reference.geometry.size || GridMismatch(grid, reference.geometry) > kTolerance) {
      throw InputError(Concat("The mask '", *options.mask, "' is not on the grid of '", options.reference,
                              "'; put it there with 'cudafilters resample --reference'."));
    }
  }
  if (options.covariance) {
    inputs.covariance = ReadCovariance(*options.covariance, reference.layout.components);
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
  if (const bool text = PointFormatOf(options.output) == PointFormat::Columns; text == inputs.query.isImage) {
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
  const Dialect dialect = DialectOf(LowerCase(std::filesystem::path(options.output).extension()));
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
void Summarize(const MahalanobisOptions& options, const SampleFile& query) {
  constexpr std::size_t kMostListed = 12;
  std::string listed;
  for (std::size_t i = 0; i < query.headings.size() && query.headings.size() <= kMostListed; ++i) {
    listed += (i == 0 ? " (" : ", ") + query.headings[i] + (i + 1 == query.headings.size() ? ")" : "");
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
  OutputFile file(options.output,
                  {options.query, options.reference, options.mask.value_or(""), options.covariance.value_or("")});
  const Distribution distribution = DistributionOf(options, inputs, context);
  if (!inputs.query.isImage) {
    const std::string text = DistanceTable(options, inputs, distribution, context);
    ClearProgress();
    file.Publish([&](const std::filesystem::path& path) { WriteText(text, path); });
    Summarize(options, inputs.query);
    return ExitStatus::Done;
  }
  Image distances(inputs.query.image.geometry, PixelType::Float32);
  MahalanobisDistances(inputs.query.image.view(), distribution, distances.mutableView(), context);
  ClearProgress();
  std::string loss;
  file.Publish([&](const std::filesystem::path& path) {
    const Silence silence;
    WriteImage(distances, path);
    loss = GeometryLoss(distances, path);
  });
  Say(loss);
  Summarize(options, inputs.query);
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
