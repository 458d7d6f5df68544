#include "io/transform_field.h"

#include <zlib.h>

#include <filesystem>

#include "core/formats/field_kinds.h"
#include "core/formats/nifti_file.h"
#include "core/resampling/transform_points.h"
#include "io/image_reader.h"
#include "io/itk_io.h"
#include "io/volumes.h"

namespace cudafilters::io {
namespace {

std::string OpeningOfHeader(std::string path) {
  path = FullExtension(path).rfind(".img", 0) == 0 ? formats::PartOfPair(path, ".hdr") : path;
  std::string opening(formats::kFieldHeaderBytes, '\0');
  gzFile file = gzopen(path.c_str(), "rb");  // It passes an uncompressed file through.
  opening.resize(std::max(gzread(file, opening.data(), formats::kFieldHeaderBytes), 0));
  gzclose(file);
  return opening;
}

TransformChain ChainOfVectors(Image image, int dimension, const std::string& subject) {
  const int components = image.geometry.dimension == dimension ? image.layout.components : 0;
  formats::RequireFieldShape(dimension, image.layout.Volumes(), components, subject);
  const auto field = std::make_shared<const Image>(std::move(image));
  return TransformChain::Displacement(field->view(), field);
}

}  // namespace

TransformChain ReadVectorImage(const std::string& path, int dimension, const std::string& role) {
  return ChainOfVectors(ReadWholeImage(path, role), dimension, role + " '" + path + "'");
}

StoredChain ReadField(const std::string& path, int dimension, const std::string& role) {
  using formats::FieldKind;
  const std::string subject = role + " '" + path + "'";
  const FieldKind kind = formats::KindOfField(formats::MarksOfField(OpeningOfHeader(path)), subject);
  Image image = ReadWholeImage(path, role);
  // SPM does not always mark its fifth axis as a vector's.
  if (kind == FieldKind::RasPositions && image.layout.Volumes() > 1) {
    image = WithVolumesAsComponents(image);
  }
  const TransformChain stored = ChainOfVectors(std::move(image), dimension, subject);
  return {formats::AsDisplacements(stored.steps()[0].field, kind, subject).value_or(stored),
          kind == FieldKind::Modelling};
}

Image DisplacementImage(const TransformChain& chain, const Geometry& grid, const Context& context) {
  Image field(formats::GridOfField(grid), PixelType::Float32, {grid.dimension, PixelKind::Vector});
  MapDisplacements(chain, field.mutableView(), context);
  return field;
}

}  // namespace cudafilters::io
