#include "io/image_reader.h"

#include <tiffio.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "core/base/error.h"
#include "io/dicom_file.h"
#include "io/dicom_folder.h"
#include "io/dicom_length.h"
#include "io/itk_io.h"
#include "io/nifti_pixels.h"
#include "io/point_file.h"
#include "io/stored_voxels.h"
#include "itkGDCMImageIO.h"
#include "itkImageFileReader.h"  // Registers ITK's readers.
#include "itkImageIOFactory.h"
#include "itkMetaDataObject.h"

namespace cudafilters::io {
namespace {

namespace fs = std::filesystem;

// ITK's reader for a file, whatever the case of its extension. It is null if there is none.
class Reader {
 public:
  explicit Reader(std::string path) {
    const std::string lower = WithLowerCaseExtension(path);
    const std::string extension = FullExtension(path);
    if (lower != path && (extension == ".nii" || extension == ".nii.gz" || extension == ".gipl.gz")) {
      // These readers look at the extension again when they read.
      link_ = fs::temp_directory_path() / Concat("cudafilters-", std::hex, std::random_device()(), extension);
      fs::create_symlink(fs::absolute(path), link_);
      path = link_;
    }
    if (IsDicom(path)) {
      io = itk::GDCMImageIO::New();
    } else {
      io = itk::ImageIOFactory::CreateImageIO(path.c_str(), itk::IOFileModeEnum::ReadMode);
    }
    if (io.IsNull() && lower != path && link_.empty()) {  // For writing, ITK chooses by the name alone.
      io = itk::ImageIOFactory::CreateImageIO(lower.c_str(), itk::IOFileModeEnum::WriteMode);
    }
    if (io.IsNotNull()) {
      io->SetFileName(path);
    }
  }
  ~Reader() {
    std::error_code ignored;
    fs::remove(link_, ignored);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  itk::ImageIOBase::Pointer io;

 private:
  fs::path link_;
};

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

Layout LayoutOf(const itk::ImageIOBase& io) {
  Layout layout{static_cast<int>(io.GetNumberOfComponents()), io.GetPixelType()};
  for (unsigned int axis = 3; axis < io.GetNumberOfDimensions(); ++axis) {
    layout.series.push_back(
        {static_cast<std::int64_t>(io.GetDimensions(axis)), io.GetSpacing(axis), io.GetOrigin(axis)});
  }
  // Slicer stores a tensor as all nine entries, which ITK reads as any other vector.
  const itk::MetaDataDictionary& header = io.GetMetaDataDictionary();
  layout.diffusion = layout.kind == itk::IOPixelEnum::DIFFUSIONTENSOR3D ||
                     layout.kind == itk::IOPixelEnum::SYMMETRICSECONDRANKTENSOR || header.HasKey("DWMRI_b-value") ||
                     (layout.components == 9 && header.HasKey("NRRD_measurement frame"));
  for (const std::string& key : header.GetKeys()) {
    std::string value;
    itk::ExposeMetaData(header, key, value);
    if (key.rfind("Segment", 0) == 0) {
      layout.segments[key] = value;
    }
    constexpr const char* kNiftiLabelIntent = "1002";
    layout.segmentation |= key == "Segment0_ID" || (key == "intent_code" && value == kNiftiLabelIntent);
  }
  return layout;
}

// ITK reads the pages of a truncated TIFF file that are left as a thinner volume.
void RequireEveryTiffPage(const char* path) {
  const std::map<int, double> expansions{{COMPRESSION_NONE, 1},
                                         {COMPRESSION_PACKBITS, 64},
                                         {COMPRESSION_LZW, 4096},
                                         {COMPRESSION_DEFLATE, kMostDeflation},
                                         {COMPRESSION_ADOBE_DEFLATE, kMostDeflation},
                                         {COMPRESSION_JPEG, kMostDeflation}};
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> file(TIFFOpen(path, "r"), TIFFClose);
  for (double leastBytes = 0; file;) {
    std::uint16_t compression = COMPRESSION_NONE;
    std::uint32_t rows = 0;
    TIFFGetField(file.get(), TIFFTAG_COMPRESSION, &compression);
    TIFFGetField(file.get(), TIFFTAG_IMAGELENGTH, &rows);
    if (const auto expansion = expansions.find(compression); expansion != expansions.end()) {
      leastBytes += static_cast<double>(TIFFScanlineSize64(file.get())) * rows / expansion->second;
    }
    RequireRoom(leastBytes, static_cast<double>(fs::file_size(path)));
    if (TIFFLastDirectory(file.get()) != 0) {
      return;
    }
    if (TIFFReadDirectory(file.get()) == 0) {
      throw std::runtime_error("it ends before its last page");
    }
  }
}

// ITK fills the rest of a truncated JPEG with grey. Its last scan has to be followed by the end marker.
void RequireJpegEnd(const char* path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  if (bytes.find("\xFF\xD9", bytes.rfind("\xFF\xDA")) == std::string::npos) {
    throw std::runtime_error("it ends too soon");
  }
}

// Several of ITK's readers clear as much memory as the header claims before they find that the file is short.
void RequireRoomForVoxels(const itk::ImageIOBase& io) {
  const auto size = static_cast<double>(fs::file_size(io.GetFileName()));
  const auto pixels = static_cast<double>(io.GetImageSizeInPixels());
  if (IsFormat(io, {"Nrrd", "Meta"})) {
    RequireRoom(static_cast<double>(io.GetImageSizeInBytes()), StoredVoxels(io.GetFileName()).Room());
  } else if (IsFormat(io, {"PNG", "JPEG", "BMP", "Gipl"})) {
    RequireRoom(pixels / 8, size * kMostDeflation);
  } else if (IsFormat(io, {"VTK", "MRC"})) {
    RequireRoom(pixels, size);
  }
  if (IsFormat(io, {"JPEG"})) {
    RequireJpegEnd(io.GetFileName());
  } else if (IsFormat(io, {"TIFF"})) {
    RequireEveryTiffPage(io.GetFileName());
  }
}

// Every value in the file, in one row. Several of ITK's readers return from a short file as if all were well, so the
// end of the buffer is marked beforehand.
Image ReadValues(itk::ImageIOBase& io, const std::string& subject) {
  Geometry row;
  row.size[0] = static_cast<std::int64_t>(io.GetImageSizeInComponents());
  const PixelType type = ToPixelType(io.GetComponentType(), subject);
  if (IsFormat(io, {"Nifti"})) {
    if (std::optional<Image> values = ReadNiftiPixels(io.GetFileName(), row, type)) {
      return std::move(*values);
    }
  }
  RequireRoomForVoxels(io);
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

// For a file that no image reader takes. Several extensions serve for images and for other things.
std::string WhyNoImage(const std::string& path) {
  const std::string extension = FullExtension(path);
  if (extension == ".tfm" || extension == ".mat") {
    return " is named as a transform, not as an image";
  }
  if (extension == ".h5" || extension == ".hdf5" || extension == ".txt") {
    return " is damaged, or holds something other than an image, such as a transform";
  }
  if (PointFormatOf(path) != PointFormat::None && extension != ".vtk") {
    return " is named as a point set or a table, not as an image";
  }
  return " is damaged or in no format that ITK reads";
}

Image ReadFile(const std::string& path, const std::string& subject) {
  if (IsDicom(path)) {
    const DicomHeader header = ReadDicomHeader(path);
    RequireImageObject(header, subject);
    RequireDicomPixels(path, subject);
    if (header.IsDose()) {
      return ReadDose(path, subject);
    }
  }
  const Reader reader(path);
  const itk::ImageIOBase::Pointer& io = reader.io;
  if (io.IsNull()) {
    throw InputError(Concat(subject, WhyNoImage(path), "; give a NIfTI, NRRD, MetaImage or DICOM image, for example."));
  }
  io->ReadImageInformation();
  const Geometry geometry = GeometryOf(*io);
  Validate(geometry, subject);
  auto claimed = static_cast<double>(io->GetNumberOfComponents());
  for (unsigned int axis = 0; axis < io->GetNumberOfDimensions(); ++axis) {
    claimed *= static_cast<double>(io->GetDimensions(axis));
  }
  RequireWithinLimit(claimed, subject);
  Image image = ReadValues(*io, subject);
  image.geometry = geometry;
  image.layout = LayoutOf(*io);
  return image;
}

}  // namespace

bool NamesImage(const std::string& path) {
  std::error_code error;
  return AsDicomFolder(path) || (fs::is_regular_file(path, error) && Reader(path).io.IsNotNull());
}

Image ReadWholeImage(const std::string& path, const std::string& role) {
  const std::string subject = role + " '" + path + "'";
  const std::optional<DicomFolder> folder = AsDicomFolder(path);
  RequireReadable(folder ? folder->folder.string() : path, subject);
  try {
    Image image = folder ? ReadDicomFolder(*folder, subject) : ReadFile(path, subject);
    image.name = path;
    return image;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw InputError(subject + " does not fit in memory; crop or shrink it, or check its header.");
  } catch (const std::exception& error) {
    throw InputError(Concat(subject, " is truncated or damaged (", CauseOf(error), "); copy or export it again."));
  }
}

std::string GeometryLoss(const Image& image, const std::string& path) {
  constexpr double kTolerance = 0.1;
  const Reader reader(path);
  const itk::ImageIOBase::Pointer& io = reader.io;
  if (io.IsNull() || (image.geometry.dimension == 2 && IsFormat(*io, {"PNG", "JPEG", "BMP", "TIFF"}))) {
    return {};
  }
  try {
    io->ReadImageInformation();
    if (GridMismatch(image.geometry, GeometryOf(*io)) <= kTolerance) {
      return {};
    }
  } catch (const itk::ExceptionObject&) {  // ITK refuses some of the sheared grids that it writes.
  }
  return Concat("The format of '", fs::path(path).filename().string(),
                "' cannot hold this image's position and axes, so it lies elsewhere; NRRD can.");
}

Image ReadImage(const ImageSource& source) {
  Image whole = ReadWholeImage(source.path, source.role);
  const Layout& layout = whole.layout;
  const bool colour = layout.IsColour() && (source.keepsColour || !source.volume || layout.Volumes() > 1);
  const std::int64_t choicesInVolume = colour ? 1 : layout.components;
  const std::int64_t choice =
      ChooseVolume(source, Describe(source.role, whole.view()), layout.Volumes() * choicesInVolume);
  if (layout.Volumes() * layout.components == 1) {
    whole.layout.series.clear();
    return whole;
  }
  const Pixels pixels = whole.view(choice / choicesInVolume).pixels;
  const Pixels scalars{pixels.data, pixels.type, {1, 0, 0}};
  const auto at = [&](const Index3& voxel, int channel) {
    return scalars.Load({Offset(voxel, pixels.strides) + choice % choicesInVolume + channel, 0, 0});
  };
  Image image = MakeImage(whole.geometry, colour ? PixelType::Float32 : whole.type(), [&](const Index3& voxel) {
    return colour ? 0.2125 * at(voxel, 0) + 0.7154 * at(voxel, 1) + 0.0721 * at(voxel, 2) : at(voxel, 0);
  });
  image.name = whole.name;
  return image;
}

}  // namespace cudafilters::io
