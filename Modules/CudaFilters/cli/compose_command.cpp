#include "cli/study_commands.h"
#include "cli/terminal.h"
#include "core/formats/fields.h"
#include "core/resampling/transform_points.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/output_folder.h"

namespace cudafilters::cli {

io::Image DisplacementImage(const TransformChain& chain, Geometry grid, const Context& context) {
  if (grid.dimension == 3 && grid.size[2] == 1) {  // ITK would read one slice as a 2D field, which ANTs then ignores.
    grid.size[2] = 3;
    --grid.start[2];
  }
  io::Image field(grid, PixelType::Float32, {grid.dimension, itk::IOPixelEnum::VECTOR});
  MapDisplacements(chain, field.mutableView(), context);
  return field;
}

ExitStatus RunCompose(const ComposeOptions& options) {
  if (options.transforms.empty()) {
    throw InputError("No transform was given; add --transform FILE or --inverse-transform FILE.");
  }
  if (const std::string format = formats::FormatOfName(options.output);
      format != "Nifti" && format != "Nrrd" && format != "Meta") {
    throw InputError("A field cannot be written as '" + options.output + "'; end it with .nii.gz, .nrrd or .mha.");
  }
  formats::ImageSpace reference;
  TransformChain chain;
  const Context context = StartWhileReading(options.backend, [&] {
    reference = io::ReadSpace(options.reference, "The reference image");
    chain = io::ReadTransforms(options.transforms, reference.geometry.dimension, options.backend);
  });
  std::vector<std::string> inputs{options.reference};
  for (const io::TransformFile& transform : options.transforms) {
    inputs.push_back(transform.path);
  }
  io::OutputFile file(options.output, inputs);
  io::Image field = DisplacementImage(chain, reference.geometry, context);
  field.layout = formats::InSpaceOf(reference.layout, field.layout);
  ClearProgress();
  std::string loss;
  file.Publish([&](const std::filesystem::path& path) {
    const Silence silence;
    io::WriteImage(field, path);
    loss = io::GeometryLoss(field, path);
  });
  Say(loss);
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
