#include "io/dicom_folder.h"

#include <algorithm>
#include <iomanip>
#include <set>

#include "core/base/names.h"
#include "io/dicom_file.h"
#include "io/dicom_length.h"
#include "io/image_reader.h"
#include "io/itk_io.h"
#include "io/stored_voxels.h"

namespace cudafilters::io {
namespace {

namespace fs = std::filesystem;

struct Series {
  DicomHeader header;  ///< Of its first file.
  std::string uid;
  std::vector<std::string> files{};

  bool Matches(const std::string& choice) const {
    const auto same = [&](const std::string& name) { return LowerCase(name) == LowerCase(choice); };
    return same(header.modality) || same(header.seriesNumber) || same(header.description) || same(uid);
  }
};

using Catalogue = std::vector<Series>;

bool IsIndex(const fs::path& file) {
  return LowerCase(file.filename()) == "dicomdir";
}

// In the order of their paths, without hidden files and folders.
std::set<std::string> DicomFilesWithin(const fs::path& folder) {
  std::set<std::string> files;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end; entry != end;
       ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().string().front() == '.') {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && !IsIndex(path)) {
      // A series that lacks its first or last slice looks whole, so no file that may be a slice is passed over.
      RequireReadable(path, "The file '" + path.string() + "'");
      if (LowerCase(path.extension()) == ".dcm" || IsDicom(path)) {
        files.insert(path);
      }
    }
  }
  return files;
}

// Each dose is a series by itself, since those of a plan's beams share a UID. Copies of a file count once.
Catalogue SeriesWithin(const fs::path& folder) {
  Catalogue all;
  std::set<std::string> seen;
  for (const std::string& file : DicomFilesWithin(folder)) {
    const DicomHeader header = ReadDicomHeader(file);
    const std::string copy = Concat(header.seriesUid, " ", header.instanceUid, " ", header.position, " ",
                                    fs::path(file).filename().string(), " ", fs::file_size(file));
    if (!seen.insert(copy).second) {
      continue;
    }
    const std::string& uid = header.IsDose() ? header.instanceUid : header.seriesUid;
    auto series = std::find_if(all.begin(), all.end(), [&](const Series& known) {
      return known.uid == uid && known.header.modality == header.modality && known.header.other == header.other;
    });
    (series != all.end() ? *series : all.emplace_back(Series{header, uid})).files.push_back(file);
  }
  return all;
}

Catalogue Matching(const Catalogue& all, const std::string& choice) {
  Catalogue matches;
  std::copy_if(all.begin(), all.end(), std::back_inserter(matches),
               [&](const Series& series) { return choice.empty() || series.Matches(choice); });
  return matches;
}

// Each series under the plainest name that is its alone, as in "@CT (CT 'Planning', 120 files)".
std::string Listing(const Catalogue& images) {
  std::string list;
  for (const Series& series : images) {
    const DicomHeader& header = series.header;
    std::string choice = series.uid;
    for (const std::string& name : {header.seriesNumber, header.modality}) {
      const auto matches = [&](const Series& other) { return other.Matches(name); };
      choice = !name.empty() && std::count_if(images.begin(), images.end(), matches) == 1 ? name : choice;
    }
    list += Concat(
        list.empty()                ? "@"
        : &series == &images.back() ? " or @"
                                    : ", @",
        choice, " (", header.modality, header.description.empty() ? "" : " '" + header.description + "'", ", ",
        series.files.size() > 1 ? Concat(series.files.size(), " files") : fs::path(header.path).filename().string(),
        ")");
  }
  return list;
}

std::vector<std::string> FilesOfChosenSeries(const DicomFolder& source, const std::string& subject) {
  Catalogue images;
  Catalogue others;
  for (Series& series : SeriesWithin(source.folder)) {
    (series.header.other.empty() ? images : others).push_back(std::move(series));
  }
  const Catalogue chosen = Matching(images, source.choice);
  if (chosen.size() == 1) {
    return chosen.front().files;
  }
  if (others = Matching(others, source.choice); chosen.empty() && !others.empty()) {
    const DicomHeader& header = others.front().header;
    RequireImageObject(header,
                       Concat(subject, " has no DICOM image: '", fs::path(header.path).filename().string(), "'"));
  }
  if (images.empty()) {
    throw InputError(subject + " is a folder without DICOM images; give the folder that holds the slices, or a file.");
  }
  throw InputError(Concat(subject, source.choice.empty() ? " holds " : " matches ", chosen.size(),
                          " DICOM series; choose one by following the folder's name with ", Listing(images), "."));
}

// The grid of slices that are sorted along `normal`.
Geometry StackGeometry(const std::vector<Image>& slices, const Vec3& normal, const std::string& subject) {
  const std::string cure = "; convert it with a tool that resamples such series, such as dcm2niix.";
  Geometry grid = slices.front().geometry;
  const Vec3 span = slices.back().geometry.origin - grid.origin;
  const double step = Dot(span, normal) / static_cast<double>(slices.size() - 1);
  const double pixel = std::min(grid.spacing[0], grid.spacing[1]);
  if (const double sideways = Norm(Cross(span, normal)); sideways > kSliceTolerance * pixel) {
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
    if (Norm(slices[index].geometry.origin - expected) > kSliceTolerance * step) {
      throw InputError(Concat(subject, " has uneven steps between its slices, or a slice is missing or damaged", cure));
    }
  }
  grid.size[2] = static_cast<std::int64_t>(slices.size());
  grid.spacing[2] = step;
  grid.direction = Transposed({{Column(grid.direction, 0), Column(grid.direction, 1), normal}});
  return grid;
}

}  // namespace

std::optional<DicomFolder> AsDicomFolder(const std::string& path) {
  std::error_code error;
  std::size_t end = path.size();
  while (end != 0 && end != std::string::npos && !fs::exists(path.substr(0, end), error)) {
    end = path.rfind('@', end - 1);
  }
  const fs::path named = path.substr(0, end);
  const std::string choice = end < path.size() ? path.substr(end + 1) : "";
  if (fs::is_directory(named, error)) {
    return DicomFolder{named, choice};
  }
  if (IsIndex(named) && fs::exists(named, error)) {
    return DicomFolder{named.has_parent_path() ? named.parent_path() : ".", choice};
  }
  return std::nullopt;
}

Image ReadDicomFolder(const DicomFolder& source, const std::string& subject) {
  const std::vector<std::string> files = FilesOfChosenSeries(source, subject);
  if (files.size() == 1) {
    return ReadWholeImage(files.front(), "The DICOM file");
  }
  std::vector<Image> slices;
  for (const std::string& file : files) {
    slices.push_back(ReadImage({file, "The DICOM file"}));
    RequireWithinLimit(static_cast<double>(slices.front().geometry.Voxels()) * static_cast<double>(files.size()),
                       subject);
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

}  // namespace cudafilters::io
