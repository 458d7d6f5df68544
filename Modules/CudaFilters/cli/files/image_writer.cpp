#include "cli/files/image_writer.h"

#include <zlib.h>

#include <fstream>

#include "cli/files/itk_io.h"
#include "core/base/error.h"
#include "itkImageFileWriter.h"  // Registers ITK's writers.
#include "itkImageIOFactory.h"

namespace cudafilters::cli {
namespace {

namespace fs = std::filesystem;

void WriteWithItk(const void* pixels, const Geometry& geometry, PixelType type, bool rgb, const fs::path& path) {
  const itk::ImageIOBase::Pointer io = itk::ImageIOFactory::CreateImageIO(path.c_str(), itk::IOFileModeEnum::WriteMode);
  if (io.IsNull()) {
    throw InputError(Concat("ITK writes no format for '", path.string(), "'; use an extension such as .nii.gz."));
  }
  io->SetNumberOfDimensions(geometry.dimension);
  const Vec3 first = geometry.IndexToPhysical().offset;
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    const Vec3 direction = Column(geometry.direction, axis);
    io->SetDimensions(axis, geometry.size[axis]);
    io->SetSpacing(axis, geometry.spacing[axis]);
    io->SetOrigin(axis, first[axis]);
    io->SetDirection(axis, std::vector(direction.entries.begin(), direction.entries.begin() + geometry.dimension));
  }
  io->SetComponentType(ToComponent(type));
  io->SetPixelType(rgb ? itk::IOPixelEnum::RGB : itk::IOPixelEnum::SCALAR);
  io->SetNumberOfComponents(rgb ? 3 : 1);
  io->SetUseCompression(rgb);
  io->SetFileName(path.string());
  SelectWholeImage(*io);
  io->Write(pixels);
}

void Compress(const fs::path& source, const fs::path& destination) {
  std::ifstream input(source, std::ios::binary);
  gzFile output = gzopen(destination.c_str(), "wb1");
  std::vector<char> block(1U << 20U);
  bool written = output != nullptr;
  while (written && input.read(block.data(), static_cast<std::streamsize>(block.size())).gcount() > 0) {
    written = gzwrite(output, block.data(), static_cast<unsigned>(input.gcount())) > 0;
  }
  if (gzclose(output) != Z_OK || !written) {
    throw std::runtime_error("the compressed image was cut short");
  }
}

}  // namespace

void WriteImage(const Image& image, const fs::path& path) {
  if (path.extension() != ".gz" || path.stem().extension() != ".nii") {
    return WriteWithItk(image.data(), image.geometry, image.type(), false, path);
  }
  // ITK compresses NIfTI at a fixed level, which takes longer than a whole registration. zlib's fastest is several
  // times quicker, for a file that is a few percent larger.
  const fs::path plain = fs::path(path).replace_extension("part.nii");
  WriteWithItk(image.data(), image.geometry, image.type(), false, plain);
  if (fs::file_size(plain) <= image.size()) {
    throw std::runtime_error("the image was cut short");
  }
  Compress(plain, path);
  fs::remove(plain);
}

void WritePng(const std::vector<std::uint8_t>& rgb, std::int64_t width, const fs::path& path) {
  Geometry geometry;
  geometry.dimension = 2;
  geometry.size = {width, static_cast<std::int64_t>(rgb.size()) / 3 / width, 1};
  WriteWithItk(rgb.data(), geometry, PixelType::UInt8, true, path);
}

void WriteText(const std::string& text, const fs::path& path) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file << text;
  file.close();
}

}  // namespace cudafilters::cli
