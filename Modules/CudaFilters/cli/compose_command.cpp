#include "cli/output_image.h"
#include "cli/study_commands.h"
#include "cli/terminal.h"
#include "core/formats/fields.h"
#include "io/image_reader.h"
#include "io/transform_field.h"

namespace cudafilters::cli {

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
  WriteOutputImage(options.output, io::WithPathsOf(options.transforms, {options.reference}), [&] {
    io::Image field = io::DisplacementImage(chain, reference.geometry, context);
    field.layout = formats::InSpaceOf(reference.layout, field.layout);
    return field;
  });
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
