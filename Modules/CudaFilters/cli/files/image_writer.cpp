#include "cli/files/image_writer.h"

#include <zlib.h>

#include <cstring>
#include <fstream>
#include <set>

#include "cli/files/itk_io.h"
#include "core/base/error.h"
#include "itkImageFileWriter.h"  // Registers ITK's writers.
#include "itkImageIOFactory.h"
#include "itkMetaDataObject.h"

namespace cudafilters::cli {
namespace {

namespace fs = std::filesystem;

void SetAxes(itk::ImageIOBase& io, const Image& image) {
  const Geometry& geometry = image.geometry;
  const int spatial = geometry.dimension;
  const int axes = spatial + static_cast<int>(image.layout.series.size());
  const Vec3 first = geometry.IndexToPhysical().offset;
  io.SetNumberOfDimensions(axes);
  for (int axis = 0; axis < axes; ++axis) {
    const Layout::Axis along = axis < spatial ? Layout::Axis{geometry.size[axis], geometry.spacing[axis], first[axis]}
                                              : image.layout.series[axis - spatial];
    std::vector<double> direction(axes);
    for (int row = 0; row < axes; ++row) {
      direction[row] = axis < spatial && row < spatial ? geometry.direction[row][axis] : row == axis ? 1 : 0;
    }
    io.SetDimensions(axis, along.size);
    io.SetSpacing(axis, along.spacing);
    io.SetOrigin(axis, along.origin);
    io.SetDirection(axis, direction);
  }
}

void WriteWithItk(const Image& image, const fs::path& path) {
  const itk::ImageIOBase::Pointer io = itk::ImageIOFactory::CreateImageIO(path.c_str(), itk::IOFileModeEnum::WriteMode);
  if (io.IsNull()) {
    throw InputError(
        Concat("ITK writes no format for '", path.filename().string(), "'; use an extension such as .nii.gz."));
  }
  // These writers would keep the first slice and drop the rest.
  const std::set<std::string> pictures{"PNGImageIO", "JPEGImageIO", "BMPImageIO"};
  const bool picture = pictures.count(io->GetNameOfClass()) != 0;
  if (picture && image.geometry.size[2] * image.layout.Volumes() > 1) {
    throw InputError(
        Concat("'", path.filename().string(), "' cannot hold a volume; use an extension such as .nii.gz."));
  }
  SetAxes(*io, image);
  io->SetComponentType(ToComponent(image.type()));
  io->SetPixelType(image.layout.kind);
  io->SetNumberOfComponents(image.layout.components);
  for (const auto& [key, value] : image.layout.segments) {
    itk::EncapsulateMetaData(io->GetMetaDataDictionary(), key, value);
  }
  io->SetUseCompression(picture || image.layout.segmentation);
  io->SetFileName(path.string());
  SelectWholeImage(*io);
  io->Write(image.data());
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
    return WriteWithItk(image, path);
  }
  // ITK compresses NIfTI at a fixed level, which takes longer than a whole registration. zlib's fastest is several
  // times quicker, for a file that is a few percent larger.
  const fs::path plain = fs::path(path).replace_extension("part.nii");
  WriteWithItk(image, plain);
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
  Image image(geometry, PixelType::UInt8, {3, itk::IOPixelEnum::RGB});
  std::memcpy(image.data(), rgb.data(), rgb.size());
  WriteWithItk(image, path);
}

void WriteText(const std::string& text, const fs::path& path) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file << text;
  file.close();
}

}  // namespace cudafilters::cli
