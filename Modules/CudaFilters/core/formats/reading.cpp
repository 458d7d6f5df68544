#include "core/formats/reading.h"

#include "core/base/error.h"
#include "core/formats/dicom_folder.h"
#include "core/formats/dicom_stack.h"
#include "core/formats/diffusion.h"
#include "core/formats/fields.h"
#include "core/formats/nifti_file.h"
#include "core/formats/nrrd.h"
#include "core/formats/stored_voxels.h"
#include "core/formats/text.h"
#include "core/formats/tiff.h"
#include "core/formats/tiff_tiles.h"
#include "core/formats/truncation.h"

namespace cudafilters::formats {
namespace {

constexpr double kPlacementTolerance = 0.1;  // In voxels.
constexpr const char* kTallPage = "tiles.tif";

bool HasExtension(const std::string& path, const char* extensions) {
  return Contains(Concat(" ", extensions, " "), " " + FullExtension(path) + " ");
}

// Most of ITK's readers know their extensions only in lower case, and none takes a file that is cut within its header.
std::string ItkFormat(const std::string& path, const Decoders& decoders) {
  const std::string found = decoders.FormatOf(path);
  // These extensions also serve for surfaces and transforms.
  const bool shared = HasExtension(path, ".vtk .h5 .hdf5") && WithLowerCaseExtension(path) == path;
  const std::string format = found.empty() && !shared ? FormatOfName(path) : found;
  return format == "Nifti" || format == "GDCM" ? "" : format;
}

[[noreturn]] void RefuseAsNoImage(const std::string& path, const std::string& subject) {
  constexpr std::array<std::pair<const char*, const char*>, 5> kCauses{
      {{".tfm .mat .xfm", " is named as a transform, not as an image"},
       {".h5 .hdf5 .txt", " is truncated, or holds something other than an image, such as a transform"},
       {".vtk", " is truncated, or holds something other than an image, such as a surface"},
       {".csv .tsv .xyz .dat .pts .asc .fcsv .json .stl .obj .ply .vtp",
        " is named as a point set or a table, not as an image"},
       {".img .img.gz", " lacks a NIfTI or Analyze .hdr file beside it"}}};
  const char* why = " is in no format that ITK reads";
  for (const auto& [extensions, cause] : kCauses) {
    why = HasExtension(path, extensions) ? cause : why;
  }
  throw InputError(Concat(subject, why, "; give a NIfTI, NRRD, MetaImage or DICOM image, for example."));
}

bool IsTiffFormat(const std::string& format) {
  return format == "TIFF" || format == "LSM";
}

// A file that ITK decodes, with its header put right.
struct ItkFile {
  ItkFile(const std::string& given, std::string itkFormat, const std::string& subject, const Decoders& decoders)
      : path(given), format(std::move(itkFormat)) {
    if (format == "MINC" && StartsWith(FileBytes(path, 0, 3), "CDF")) {
      throw InputError(subject + " is a MINC 1 file, which is not read; convert it with 'mincconvert -2' or mnc2nii.");
    }
    if (format == "Gipl" && WithLowerCaseExtension(path) != path) {  // Its reader looks at the extension again.
      path = link.emplace() / ("image" + FullExtension(given));
      std::filesystem::create_symlink(std::filesystem::absolute(given), path);
    }
    header = decoders.ReadHeader(path, format);
    values = header.components;
    for (const std::int64_t size : header.size) {
      values *= static_cast<double>(size);
    }
    RequireWithinLimit(values, subject);
    TakeAxes();
    itkGrid = grid;
    if (format == "Nrrd") {
      const Fields own = StoredVoxels(path).fields;
      ApplyNrrdUnits(own, grid, layout, subject);
      if (own.count(kMeasurementFrame) + own.count("measurementframe") != 0 ||
          header.fields.count(kNominalB) > header.fields.count(kMeasurementFrame)) {
        header.fields[kMeasurementFrame] = NrrdFrame(own);
      }
    }
    Adopt(layout, header.fields);
    grid = BetweenItkAndLps(grid, format);
    Validate(grid, subject);
  }

  // As ImageFileReader sees them: three in space, with a negative spacing moved into the direction.
  void TakeAxes() {
    const std::size_t axes = header.size.size();
    grid.dimension = static_cast<int>(std::min<std::size_t>(axes, 3));
    for (int axis = 0; axis < grid.dimension; ++axis) {
      grid.size[axis] = header.size[axis];
      grid.spacing[axis] = std::abs(header.spacing[axis]);
      grid.origin[axis] = header.origin[axis];
      for (int row = 0; row < grid.dimension; ++row) {
        grid.direction[row][axis] = (header.spacing[axis] < 0 ? -1 : 1) * header.direction[row * axes + axis];
      }
    }
    layout = {header.components, header.kind};
    for (std::size_t axis = 3; axis < axes; ++axis) {
      layout.series.push_back({header.size[axis], header.spacing[axis], header.origin[axis]});
    }
  }

  std::vector<std::string> NotesOn(const Geometry& placed, const std::string& name) const {
    if (GridMismatch(placed, itkGrid) <= kPlacementTolerance) {
      return {};
    }
    return {Concat("'", name, "' is placed ",
                   format == "MINC" ? "in MINC's RAS, as in nibabel" : "by the sizes and units that it states",
                   "; ITK programs such as ANTs and Slicer put its voxels elsewhere.")};
  }

  std::optional<ScratchFolder> link;
  std::string path;
  std::string format;
  ItkHeader header;
  double values;
  Geometry itkGrid;
  Geometry grid;
  Layout layout;
};

Image ReadOneFile(const std::string& path, const std::string& subject, const Decoders& decoders) {
  if (!std::filesystem::is_regular_file(path)) {
    throw InputError(subject + " is a device or a pipe; give a file.");
  }
  if (IsDicom(path) || (HasExtension(path, ".dcm") && decoders.FormatOf(path).empty())) {
    std::vector<dicom::File> files;
    files.emplace_back(path, decoders, subject).RequireImage(subject);
    return dicom::Stack(files, subject, decoders);
  }
  if (IsNifti(path, decoders)) {
    return ReadNifti(path, subject, decoders);
  }
  const std::string format = ItkFormat(path, decoders);
  if (format.empty()) {
    RefuseAsNoImage(path, subject);
  }
  const std::optional<TiffStack> stack = IsTiffFormat(format) ? std::optional(TiffStack(path, subject)) : std::nullopt;
  std::optional<ScratchFolder> untiling;
  if (stack && NeedsUntiling(stack->pages().front())) {
    WriteTilesAsStrips(path, stack->pages(), untiling.emplace() / kTallPage);
  }
  const ItkFile file(untiling ? *untiling / kTallPage : path, format, subject, decoders);
  RequireWhole(file.path, format, file.header, file.values, decoders);
  Image image(file.grid, file.header.type, file.layout);
  decoders.ReadVoxels(file.path, format, image);
  if (untiling) {
    image = Untiled(image, stack->pages());
  }
  if (stack) {
    image = stack->Arranged(std::move(image));
  }
  image.notes = file.NotesOn(image.geometry, path);
  return image;
}

// Calls `read`, and turns what the decoders throw into an `InputError`.
template <class Read>
auto NamingFailures(const std::string& subject, const Read& read) {
  try {
    return read();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw InputError(subject + " does not fit in memory; crop or shrink it, or check its header.");
  } catch (const Damage& damage) {
    throw InputError(Concat(subject, " is truncated or damaged (", damage.what(), "); copy or export it again."));
  } catch (const std::runtime_error& error) {
    throw InputError(Concat(subject, " could not be decoded (", error.what(),
                            "); copy it again if it is truncated, or else export it in another format."));
  }
}

}  // namespace

std::string FormatOfName(const std::string& path) {
  constexpr std::array<std::pair<const char*, const char*>, 13> kFormats{
      {{"Nrrd", ".nrrd .nhdr"},
       {"Meta", ".mha .mhd"},
       {"GDCM", ".dcm .dicom"},
       {"TIFF", ".tif .tiff"},
       {"LSM", ".lsm"},
       {"PNG", ".png"},
       {"JPEG", ".jpg .jpeg"},
       {"BMP", ".bmp"},
       {"Gipl", ".gipl .gipl.gz"},
       {"VTK", ".vtk"},
       {"MRC", ".mrc"},
       {"MINC", ".mnc .mnc2"},
       {"HDF5", ".h5 .hdf5 .hdf .h4 .hdf4 .he4 .he5 .hd5"}}};
  for (const auto& [format, extensions] : kFormats) {
    if (HasExtension(path, extensions)) {
      return format;
    }
  }
  return HasNiftiName(path) ? "Nifti" : "";
}

Geometry BetweenItkAndLps(Geometry grid, const std::string& format) {
  if (format == "MINC") {
    const Mat3 halfTurn = Diagonal({{-1, -1, 1}});
    grid.origin = halfTurn * grid.origin;
    grid.direction = halfTurn * grid.direction;
  }
  return grid;
}

bool IsImagePath(const std::string& path, const Decoders& decoders) {
  std::error_code error;
  return AsDicomFolder(path) || (std::filesystem::is_regular_file(path, error) &&
                                 (IsDicom(path) || HasNiftiName(path) || !ItkFormat(path, decoders).empty()));
}

Image ReadImageFile(const std::string& path, const std::string& subject, const Decoders& decoders) {
  const std::optional<DicomFolder> folder = AsDicomFolder(path);
  RequireReadable(folder ? folder->folder.string() : path, subject);
  Image image = NamingFailures(subject, [&] {
    return folder ? dicom::Stack(ChosenSeries(*folder, subject, decoders), subject, decoders)
                  : ReadOneFile(path, subject, decoders);
  });
  image.name = path;
  return image;
}

ImageSpace ReadImageSpace(const std::string& path, const std::string& subject, const Decoders& decoders) {
  return NamingFailures(subject, [&]() -> ImageSpace {
    if (std::error_code error; std::filesystem::is_regular_file(path, error)) {
      RequireReadable(path, subject);
      if (!IsDicom(path) && IsNifti(path, decoders)) {
        return ReadNiftiSpace(path, subject, decoders);
      }
      if (const std::string format = IsDicom(path) ? "" : ItkFormat(path, decoders);
          !format.empty() && !IsTiffFormat(format)) {
        const ItkFile file(path, format, subject, decoders);
        return {file.grid, file.layout, file.NotesOn(file.grid, path)};
      }
    }
    const Image image = ReadImageFile(path, subject, decoders);
    return {image.geometry, image.layout, image.notes};
  });
}

std::string PlacementLoss(const Geometry& grid, const std::string& path, const Decoders& decoders) {
  const std::string name = std::filesystem::path(path).filename().string();
  const std::string format = FormatOfName(path);
  if (format == "Nifti") {
    const std::vector<std::string> notes = ReadNiftiSpace(path, "The output", decoders).notes;
    return notes.empty() ? "" : "'" + name + notes[0].substr(1 + path.size());
  }
  if (grid.dimension == 2 && Contains(" PNG JPEG BMP TIFF ", " " + format + " ")) {
    return {};
  }
  try {
    const Geometry found = format == "GDCM" ? ReadImageFile(path, name, decoders).geometry
                                            : ItkFile(path, ItkFormat(path, decoders), name, decoders).grid;
    if (GridMismatch(grid, found) <= kPlacementTolerance) {
      return {};
    }
  } catch (const std::runtime_error&) {  // ITK refuses some of the sheared grids that it writes.
  }
  return Concat("The format of '", name,
                "' cannot hold this image's position and axes, so it lies elsewhere; NRRD can.");
}

}  // namespace cudafilters::formats
