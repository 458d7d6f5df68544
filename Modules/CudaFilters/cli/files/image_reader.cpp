#include "cli/files/image_reader.h"

#include <tiffio.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "cli/files/dicom_folder.h"
#include "cli/files/itk_io.h"
#include "cli/files/nifti_pixels.h"
#include "core/base/error.h"
#include "itkImageFileReader.h"  // Registers ITK's readers.
#include "itkImageIOFactory.h"

namespace cudafilters::cli {
namespace {

constexpr double kMostValues = 1ULL << 33U;

// As ImageFileReader sees it: the first three axes, with a negative spacing moved into the direction.
Geometry GeometryOf(const itk::ImageIOBase& io) {
  Geometry geometry;
  geometry.dimension = static_cast<int>(std::min(io.GetNumberOfDimensions(), 3U));
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    geometry.size[axis] = static_cast<std::int64_t>(io.GetDimensions(axis));
    geometry.spacing[axis] = std::abs(io.GetSpacing(axis));
    geometry.origin[axis] = io.GetOrigin(axis);
    for (int row = 0; row < geometry.dimension; ++row) {
      geometry.direction[row][axis] = (io.GetSpacing(axis) < 0 ? -1 : 1) * io.GetDirection(axis)[row];
    }
  }
  return geometry;
}

// ITK reads the pages of a truncated TIFF file that are left as a thinner volume.
void RequireEveryTiffPage(const char* path) {
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> file(TIFFOpen(path, "r"), TIFFClose);
  while (file && TIFFLastDirectory(file.get()) == 0) {
    if (TIFFReadDirectory(file.get()) == 0) {
      throw std::runtime_error("it ends before its last page");
    }
  }
}

// Every value in the file, in one row. Several of ITK's readers return from a short file as if all were well, so the
// end of the buffer is marked beforehand.
Image ReadValues(itk::ImageIOBase& io, const std::string& subject) {
  Geometry row;
  row.size[0] = static_cast<std::int64_t>(io.GetImageSizeInComponents());
  const PixelType type = ToPixelType(io.GetComponentType(), subject);
  if (std::strcmp(io.GetNameOfClass(), "NiftiImageIO") == 0) {
    if (std::optional<Image> values = ReadNiftiPixels(io.GetFileName(), row, type)) {
      return std::move(*values);
    }
  }
  if (std::strcmp(io.GetNameOfClass(), "TIFFImageIO") == 0) {
    RequireEveryTiffPage(io.GetFileName());
  }
  Image values(row, type);
  // Each word of the mark repeats one byte, so that swapping bytes leaves it alone.
  const std::string mark = "\xA5\xA5\xA5\xA5\xA5\xA5\xA5\xA5\x3C\x3C\x3C\x3C\x3C\x3C\x3C\x3C";
  std::byte* const end = values.data() + values.size() - std::min(values.size(), mark.size());
  const bool marked = values.size() >= mark.size();
  if (marked) {
    std::memcpy(end, mark.data(), mark.size());
  }
  SelectWholeImage(io);
  io.Read(values.data());
  if (marked && std::memcmp(end, mark.data(), mark.size()) == 0) {
    throw std::runtime_error("it ends before its last voxel");
  }
  return values;
}

std::int64_t ChooseVolume(const ImageSource& source, const std::string& subject, std::int64_t volumes) {
  if (volumes > 1 && !source.volume) {
    throw InputError(Concat(subject, " holds ", volumes, " volumes or components; ",
                            source.volumeOption.empty()
                                ? "give a file with one"
                                : "choose one with " + source.volumeOption + " N, counted from 0",
                            "."));
  }
  const std::int64_t volume = source.volume.value_or(0);
  if (volume < 0 || volume >= volumes) {
    throw InputError(Concat(subject, " has no volume ", volume, "; give ", source.volumeOption, " a number from 0 to ",
                            volumes - 1, "."));
  }
  return volume;
}

Image ReadFile(const ImageSource& source, const std::string& subject) {
  const itk::ImageIOBase::Pointer io =
      itk::ImageIOFactory::CreateImageIO(source.path.c_str(), itk::IOFileModeEnum::ReadMode);
  if (io.IsNull()) {
    throw InputError(subject + " is damaged or in no format that ITK reads; give a NIfTI, NRRD, MetaImage or DICOM " +
                     "image, for example.");
  }
  io->SetFileName(source.path);
  io->ReadImageInformation();
  const Geometry geometry = GeometryOf(*io);
  Validate(geometry, subject);
  const std::int64_t components = io->GetNumberOfComponents();
  auto claimed = static_cast<double>(components);
  for (unsigned int axis = 0; axis < io->GetNumberOfDimensions(); ++axis) {
    claimed *= static_cast<double>(io->GetDimensions(axis));
  }
  if (claimed > kMostValues) {
    throw InputError(Concat(subject, " claims ", claimed, " values, above the limit of ", kMostValues,
                            "; crop or shrink it, or check its header."));
  }
  const bool colour = components >= 3 && !source.volume &&
                      (io->GetPixelType() == itk::IOPixelEnum::RGB || io->GetPixelType() == itk::IOPixelEnum::RGBA);
  const std::int64_t volumes = static_cast<std::int64_t>(claimed) / geometry.Voxels();
  const std::int64_t volume = ChooseVolume(source, subject, colour ? volumes / components : volumes);

  Image values = ReadValues(*io, subject);
  if (volumes == 1) {
    values.geometry = geometry;
    return values;
  }
  const Pixels all = values.view().pixels;
  const std::int64_t first = volume / components * geometry.Voxels() * components + volume % components;
  const auto at = [&](const Index3& voxel, int channel) {
    return all.Load({first + Offset(voxel, DenseStrides(geometry.size)) * components + channel, 0, 0});
  };
  return MakeImage(geometry, colour ? PixelType::Float32 : values.type(), [&](const Index3& voxel) {
    return colour ? 0.2125 * at(voxel, 0) + 0.7154 * at(voxel, 1) + 0.0721 * at(voxel, 2) : at(voxel, 0);
  });
}

}  // namespace

Image ReadImage(const ImageSource& source) {
  const std::string subject = source.role + " '" + source.path + "'";
  RequireReadable(source.path, subject);
  try {
    const bool folder = std::filesystem::is_directory(source.path);
    if (folder) {
      ChooseVolume(source, subject, 1);
    }
    Image image = folder ? ReadDicomFolder(source.path, subject) : ReadFile(source, subject);
    image.name = source.path;
    return image;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw InputError(subject + " does not fit in memory; crop or shrink it, or check its header.");
  } catch (const std::exception& error) {
    throw InputError(Concat(subject, " is truncated or damaged (", CauseOf(error), "); copy or export it again."));
  }
}

}  // namespace cudafilters::cli
