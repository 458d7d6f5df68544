#include "core/formats/dicom_folder.h"

#include <set>

#include "core/base/names.h"

namespace cudafilters::formats {

namespace fs = std::filesystem;

namespace {

struct Series {
  dicom::File first;
  std::string uid;
  std::vector<std::string> files{};

  std::string Number() const { return first.data.Text(dicom::kSeriesNumber); }
  std::string Description() const { return first.data.Text(dicom::kSeriesDescription); }

  bool Matches(const std::string& choice) const {
    const auto same = [&](const std::string& name) { return LowerCase(name) == LowerCase(choice); };
    return same(first.modality) || same(Number()) || same(Description()) || same(uid);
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
Catalogue SeriesWithin(const fs::path& folder, const Decoders& decoders) {
  Catalogue all;
  std::set<std::string> seen;
  for (const std::string& path : DicomFilesWithin(folder)) {
    const dicom::File file(path, decoders);
    const std::string instance = file.data.Text(dicom::kInstanceUid);
    // Some anonymisers give all files one UID, or none.
    const std::string copy =
        Concat(file.data.Text(dicom::kSeriesUid), " ", instance, " ", file.data.Text(dicom::kPosition), " ",
               file.data.Text(dicom::kInstanceNumber), " ", instance.empty() ? fs::path(path).filename().string() : "",
               " ", fs::file_size(path));
    if (!seen.insert(copy).second) {
      continue;
    }
    const std::string uid = file.IsDose() ? instance : file.data.Text(dicom::kSeriesUid);
    auto series = std::find_if(all.begin(), all.end(), [&](const Series& known) {
      return known.uid == uid && known.first.modality == file.modality && known.first.other == file.other;
    });
    (series != all.end() ? *series : all.emplace_back(Series{file, uid})).files.push_back(path);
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
    const dicom::File& header = series.first;
    std::string choice = series.uid;
    for (const std::string& name : {series.Number(), header.modality}) {
      const auto matches = [&](const Series& other) { return other.Matches(name); };
      choice = !name.empty() && std::count_if(images.begin(), images.end(), matches) == 1 ? name : choice;
    }
    list += Concat(
        list.empty()                ? "@"
        : &series == &images.back() ? " or @"
                                    : ", @",
        choice, " (", header.modality, series.Description().empty() ? "" : " '" + series.Description() + "'", ", ",
        series.files.size() > 1 ? Concat(series.files.size(), " files") : fs::path(header.path).filename().string(),
        ")");
  }
  return list;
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

std::vector<dicom::File> ChosenSeries(const DicomFolder& source, const std::string& subject, const Decoders& decoders) {
  Catalogue images;
  Catalogue others;
  for (Series& series : SeriesWithin(source.folder, decoders)) {
    (series.first.other.empty() ? images : others).push_back(std::move(series));
  }
  const Catalogue chosen = Matching(images, source.choice);
  if (chosen.size() == 1) {
    std::vector<dicom::File> files;
    for (const std::string& path : chosen.front().files) {
      files.emplace_back(path, decoders);
    }
    return files;
  }
  if (others = Matching(others, source.choice); chosen.empty() && !others.empty()) {
    const dicom::File& file = others.front().first;
    file.RequireImage(Concat(subject, " has no DICOM image: '", fs::path(file.path).filename().string(), "'"));
  }
  if (images.empty()) {
    throw InputError(subject + " is a folder without DICOM images; give the folder that holds the slices, or a file.");
  }
  throw InputError(Concat(subject, source.choice.empty() ? " holds " : " matches ", chosen.size(),
                          " DICOM series; choose one by following the folder's name with ", Listing(images), "."));
}

}  // namespace cudafilters::formats
