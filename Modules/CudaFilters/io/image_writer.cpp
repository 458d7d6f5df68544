#include "io/image_writer.h"

#include "core/base/error.h"
#include "core/formats/files.h"
#include "core/formats/nifti_file.h"
#include "core/formats/reading.h"
#include "core/formats/stored_voxels.h"
#include "core/formats/writing.h"
#include "io/image_reader.h"
#include "io/itk_io.h"
#include "io/output_folder.h"
#include "io/parallel_gzip.h"
#include "io/volumes.h"
#include "io/writers_lock.h"
#include "itkImageFileWriter.h"  // Registers ITK's writers.
#include "itkImageIOFactory.h"
#include "itkMetaDataObject.h"

namespace cudafilters::io {
namespace {

namespace fs = std::filesystem;

void SetAxes(itk::ImageIOBase& io, const Image& image) {
  const Geometry geometry = formats::BetweenItkAndLps(image.geometry, FormatName(io));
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

// Most of ITK's writers do not notice a full disk. Where the file's length does not settle it, the file is read back.
void RequireWritten(const Image& image, const fs::path& path) {
  try {
    if (const formats::StoredVoxels stored(path); stored.expansion == 1 && std::isfinite(stored.Room())) {
      formats::RequireRoom(static_cast<double>(image.size()), stored.Room());
    } else {
      formats::RequireRoom(static_cast<double>(image.geometry.Voxels()),
                           static_cast<double>(ReadWholeImage(path).geometry.Voxels()));
    }
  } catch (const std::runtime_error&) {
    throw std::runtime_error("the image does not read back whole");
  }
}

void WriteWithItk(const Image& image, const fs::path& path) {
  const std::unique_lock turn = LockWriters();
  itk::ImageIOBase::Pointer io = itk::ImageIOFactory::CreateImageIO(path.c_str(), itk::IOFileModeEnum::WriteMode);
  if (io.IsNull()) {
    throw InputError(
        Concat("ITK writes no format for '", path.filename().string(), "'; use an extension such as .nii.gz."));
  }
  const std::string format = FormatName(*io);
  SetAxes(*io, image);
  io->SetComponentType(ToComponent(image.type()));
  io->SetPixelType(ToItkKind(image.layout));
  io->SetNumberOfComponents(image.layout.components);
  for (const auto& [key, value] : formats::FieldsToWrite(path, image.layout)) {
    itk::EncapsulateMetaData(io->GetMetaDataDictionary(), key, value);
  }
  io->SetUseCompression(format == "PNG" || image.layout.segmentation);
  if (format == "PNG") {
    io->SetCompressionLevel(1);
  }
  io->SetFileName(path.string());
  SelectWholeImage(*io);
  if (format == "HDF5" || format == "JPEG" || format == "PNG") {  // On a full disk these crash, PNG only in ITK 5.2.
    RequireDiskSpace(path, image.size() + image.size() / 4);      // Noise can grow when it is compressed.
  }
  io->Write(image.data());
  io = nullptr;  // BMP's writer closes its file only now.
  formats::FinishFile(path, image.layout);
  RequireWritten(image, path);
}

}  // namespace

void WriteImage(const Image& image, const fs::path& path) {
  formats::RequireFormatHolds(path, image.view(), image.layout, "--output-type");
  if (!formats::HasNiftiName(path)) {
    const fs::path lower = WithLowerCaseExtension(path);
    if (formats::StoresVolumesAsComponents(path, image.layout)) {
      WriteWithItk(WithVolumesAsComponents(image), lower);
    } else {
      WriteWithItk(image, lower);
    }
    return fs::rename(lower, path);
  }
  formats::WriteNifti(image.view(), image.layout, path,
                      [](const std::string& name, auto parts) { GzipInParallel(name, parts, kIsal); });
}

void WriteText(const std::string& text, const fs::path& path) {
  formats::WriteBytes(path, {text});
}

}  // namespace cudafilters::io
