#include "io/image_writer.h"

#include <cstddef>
#include <cstring>
#include <fstream>

#include "core/base/names.h"
#include "io/image_reader.h"
#include "io/itk_io.h"
#include "io/nifti_pixels.h"
#include "io/output_folder.h"
#include "io/parallel_gzip.h"
#include "io/stored_voxels.h"
#include "io/writers_lock.h"
#include "itkImageFileWriter.h"  // Registers ITK's writers.
#include "itkImageIOFactory.h"
#include "itkMetaDataObject.h"
#include "nifti1.h"

namespace cudafilters::io {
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

// Given such an image, these writers drop part of it or crash.
void RequireFormatHolds(const itk::ImageIOBase& io, const Image& image, const fs::path& path) {
  const auto refuseIf = [&](bool condition, const std::string& what, const std::string& cure) {
    if (condition) {
      throw InputError(
          Concat("'", path.filename().string(), "' cannot hold ", what, "; ", cure, "use .nii.gz or .nrrd."));
    }
  };
  const bool picture = IsFormat(io, {"PNG", "JPEG", "BMP"});
  refuseIf(picture && image.geometry.size[2] > 1, "a volume", "");
  refuseIf(image.layout.Volumes() > 1 && !IsFormat(io, {"Nifti", "Nrrd", "Meta", "HDF5"}), "a series of volumes", "");
  refuseIf(image.layout.components > 1 && IsFormat(io, {"Gipl"}), "several components", "");
  refuseIf(picture && image.type() != PixelType::UInt8 && !(image.type() == PixelType::UInt16 && IsFormat(io, {"PNG"})),
           NameOf(image.type()) + " pixels", "give --output-type uint8, or ");
  if (IsFormat(io, {"GDCM"})) {
    const PixelType type = image.type();
    const bool volume = image.geometry.size[2] > 1;
    refuseIf(
        volume ? type != PixelType::UInt8 && type != PixelType::UInt16 : type == PixelType::Float32 || SizeOf(type) > 4,
        Concat(volume ? "a volume of " : "", type, " pixels"), "");
  }
}

// ITK has no way to set the intent of a scalar image.
void MarkAsLabels(const fs::path& nifti) {
  const std::int16_t intent = NIFTI_INTENT_LABEL;
  std::fstream file(nifti, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(offsetof(nifti_1_header, intent_code));
  file.write(reinterpret_cast<const char*>(&intent), sizeof(intent));
}

// Most of ITK's writers do not notice a full disk. Where the file's length does not settle it, the file is read back.
void RequireWritten(const itk::ImageIOBase& io, const Image& image, const fs::path& path) {
  try {
    if (IsFormat(io, {"Nifti"})) {
      RequireWholeNifti(path);
    } else if (const StoredVoxels stored(path); stored.expansion == 1 && std::isfinite(stored.Room())) {
      RequireRoom(static_cast<double>(image.size()), stored.Room());
    } else {
      RequireRoom(static_cast<double>(image.geometry.Voxels()),
                  static_cast<double>(ReadWholeImage(path).geometry.Voxels()));
    }
  } catch (const std::runtime_error&) {
    throw std::runtime_error("the image does not read back whole");
  }
}

void WriteWithItk(const Image& image, const fs::path& path) {
  const std::unique_lock turn = LockWriters();
  const itk::ImageIOBase::Pointer io = itk::ImageIOFactory::CreateImageIO(path.c_str(), itk::IOFileModeEnum::WriteMode);
  if (io.IsNull()) {
    throw InputError(
        Concat("ITK writes no format for '", path.filename().string(), "'; use an extension such as .nii.gz."));
  }
  RequireFormatHolds(*io, image, path);
  SetAxes(*io, image);
  io->SetComponentType(ToComponent(image.type()));
  // NIfTI's colour types are 8-bit, and ITK would store wider channels under them all the same.
  const bool wideColour = image.layout.IsColour() && image.type() != PixelType::UInt8 && IsFormat(*io, {"Nifti"});
  io->SetPixelType(wideColour ? itk::IOPixelEnum::VECTOR : image.layout.kind);
  io->SetNumberOfComponents(image.layout.components);
  for (const auto& [key, value] : image.layout.segments) {
    itk::EncapsulateMetaData(io->GetMetaDataDictionary(), key, value);
  }
  io->SetUseCompression(IsFormat(*io, {"PNG"}) || image.layout.segmentation);
  if (IsFormat(*io, {"PNG"})) {
    io->SetCompressionLevel(1);  // The command waits for its overlay longer than for anything else that it writes.
  }
  io->SetFileName(path.string());
  SelectWholeImage(*io);
  if (IsFormat(*io, {"HDF5", "JPEG", "PNG"})) {               // On a full disk these crash, PNG only in ITK 5.2.
    RequireDiskSpace(path, image.size() + image.size() / 4);  // Noise can grow when it is compressed.
  }
  io->Write(image.data());
  RequireWritten(*io, image, path);
  if (image.layout.segmentation && image.layout.components == 1 && path.extension() == ".nii") {
    MarkAsLabels(path);
  }
}

}  // namespace

void WriteImage(const Image& image, const fs::path& path) {
  if (const std::string extension = FullExtension(path); extension != ".nii.gz") {
    const fs::path lower = WithLowerCaseExtension(path);
    WriteWithItk(image, lower);
    if (lower != path && (extension == ".hdr" || extension == ".img")) {  // Readers expect the pair in one case.
      fs::rename(fs::path(path).replace_extension(".hdr"), fs::path(path).replace_extension(".HDR"));
      return fs::rename(fs::path(path).replace_extension(".img"), fs::path(path).replace_extension(".IMG"));
    }
    return fs::rename(lower, path);
  }
  // ITK compresses NIfTI at a fixed level, which takes longer than a whole registration. zlib's fastest is several
  // times quicker, for a file that is a few percent larger.
  const fs::path plain = fs::path(path).replace_extension("part.nii");
  WriteWithItk(image, plain);
  GzipInParallel(plain, path);
  fs::remove(plain);
}

void WritePng(const std::vector<std::uint8_t>& rgb, std::int64_t width, const fs::path& path) {
  Geometry geometry;
  geometry.dimension = 2;
  geometry.size = {width, static_cast<std::int64_t>(rgb.size()) / 3 / width, 1};
  Image image(geometry, PixelType::UInt8, {3, itk::IOPixelEnum::RGB});
  std::memcpy(image.data(), rgb.data(), rgb.size());
  WriteImage(image, path);
}

void WriteText(const std::string& text, const fs::path& path) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  file << text;
  file.close();
}

}  // namespace cudafilters::io
