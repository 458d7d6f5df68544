#include "cli/files/dicom_folder.h"

#include <algorithm>
#include <filesystem>
#include <iomanip>

#include "cli/files/dicom_length.h"
#include "cli/files/image_reader.h"
#include "core/base/error.h"
#include "gdcmReader.h"
#include "itkGDCMSeriesFileNames.h"

namespace cudafilters::cli {
namespace {

// GDCM passes over a slice that it cannot parse, and a series that lacks its first or last slice looks whole.
void RefuseDamagedFiles(const std::string& folder, const std::vector<std::string>& sound) {
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    const auto same = [&](const std::string& file) {
      return std::filesystem::path(file).filename() == entry.path().filename();
    };
    if (!entry.is_regular_file() || std::any_of(sound.begin(), sound.end(), same)) {
      continue;
    }
    constexpr std::uint32_t kRows = 0x00280010;  // Reports and indexes, which have none, are no slices.
    gdcm::Reader reader;
    reader.SetFileName(entry.path().c_str());
    if (reader.CanRead() && (!reader.Read() || reader.GetFile().GetDataSet().FindDataElement(gdcm::Tag(kRows)))) {
      throw InputError("The DICOM file '" + entry.path().string() +
                       "' is truncated or damaged; copy or export it again.");
    }
  }
}

std::vector<std::string> FilesOfOnlySeries(const std::string& folder, const std::string& subject) {
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    RefuseTruncatedDicom(entry.path());
  }
  const auto names = itk::GDCMSeriesFileNames::New();
  names->SetUseSeriesDetails(false);
  names->SetDirectory(folder);
  const std::vector<std::string> series = names->GetSeriesUIDs();
  if (series.empty()) {
    throw InputError(subject + " is a folder without DICOM images; give the folder that holds the slices, or a file.");
  }
  if (series.size() > 1) {
    std::string list;
    for (const std::string& uid : series) {
      list += Concat(list.empty() ? "" : ", ", uid, " with ", names->GetFileNames(uid).size(), " files");
    }
    throw InputError(
        Concat(subject, " holds ", series.size(), " DICOM series (", list, "); put one in a folder of its own."));
  }
  std::vector<std::string> files = names->GetFileNames(series.front());
  RefuseDamagedFiles(folder, files);
  return files;
}

// The grid of slices that are sorted along `normal`.
Geometry StackGeometry(const std::vector<Image>& slices, const Vec3& normal, const std::string& subject) {
  constexpr double kTolerance = 0.1;  // Of a voxel.
  const std::string cure = "; convert it with a tool that resamples such series, such as dcm2niix.";
  Geometry grid = slices.front().geometry;
  const Vec3 span = slices.back().geometry.origin - grid.origin;
  const double step = Dot(span, normal) / static_cast<double>(slices.size() - 1);
  const double pixel = std::min(grid.spacing[0], grid.spacing[1]);
  if (const double sideways = Norm(Cross(span, normal)); sideways > kTolerance * pixel) {
    throw InputError(Concat(subject, " has a gantry tilt of ", std::setprecision(3),
                            std::atan2(sideways, Dot(span, normal)) * 180 / kPi, " degrees", cure));
  }
  for (std::size_t index = 1; index < slices.size(); ++index) {
    const Geometry& slice = slices[index].geometry;
    const Mat3 turn = slice.direction - grid.direction;
    if (slice.size != grid.size || slice.size[2] != 1 || Trace(turn * Transposed(turn)) > 1e-6 ||
        std::hypot(slice.spacing[0] - grid.spacing[0], slice.spacing[1] - grid.spacing[1]) > 1e-3 * pixel) {
      throw InputError(subject + " mixes images of different sizes or orientations; keep only one stack of slices.");
    }
    if (Dot(slice.origin - slices[index - 1].geometry.origin, normal) <= 1e-3 * pixel) {
      throw InputError(subject + " has several images at one position; keep only one echo or time point.");
    }
  }
  for (std::size_t index = 1; index < slices.size(); ++index) {
    const Vec3 expected = grid.origin + (static_cast<double>(index) * step) * normal;
    if (Norm(slices[index].geometry.origin - expected) > kTolerance * step) {
      throw InputError(Concat(subject, " has uneven steps between its slices, or a slice is missing or damaged", cure));
    }
  }
  grid.size[2] = static_cast<std::int64_t>(slices.size());
  grid.spacing[2] = step;
  grid.direction = Transposed({{Column(grid.direction, 0), Column(grid.direction, 1), normal}});
  return grid;
}

}  // namespace

Image ReadDicomFolder(const std::string& folder, const std::string& subject) {
  std::vector<Image> slices;
  for (const std::string& file : FilesOfOnlySeries(folder, subject)) {
    slices.push_back(ReadImage({file, "The DICOM file"}));
  }
  if (slices.size() == 1) {
    return std::move(slices.front());
  }
  const Mat3 axes = slices.front().geometry.direction;
  const Vec3 normal = Normalized(Cross(Column(axes, 0), Column(axes, 1)));
  std::sort(slices.begin(), slices.end(), [&](const Image& a, const Image& b) {
    return Dot(a.geometry.origin, normal) < Dot(b.geometry.origin, normal);
  });
  // Each slice has a scale of its own, so their pixel types can differ.
  const PixelType first = slices.front().type();
  const bool alike =
      std::all_of(slices.begin(), slices.end(), [&](const Image& slice) { return slice.type() == first; });
  std::vector<Pixels> pixels(slices.size());
  std::transform(slices.begin(), slices.end(), pixels.begin(), [](const Image& slice) { return slice.view().pixels; });
  return MakeImage(StackGeometry(slices, normal, subject), alike ? first : PixelType::Float32,
                   [&](const Index3& voxel) {
                     return pixels[voxel[2]].Load({voxel[0], voxel[1], 0});
                   });
}

}  // namespace cudafilters::cli
