#include "core/report/outputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

namespace cudafilters::outputs {
namespace {

namespace fs = std::filesystem;

using Report = nlohmann::ordered_json;

constexpr const char* kListField = "outputs";

std::set<fs::path> PlainFilesIn(const fs::path& folder) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (std::error_code gone; fs::is_regular_file(entry.symlink_status(gone)) && entry.path().filename() != kReport) {
      files.insert(entry.path());
    }
  }
  return files;
}

Report EntryOf(const fs::path& file) {
  std::error_code gone;
  const Report entry{{"name", file.filename().string()}, {"bytes", fs::file_size(file, gone)}};
  // A name need not be UTF-8, and has to compare with what a report made of it.
  return Report::parse(entry.dump(-1, ' ', false, Report::error_handler_t::replace));
}

bool IsListed(const fs::path& file, const Report& list) {
  const Report entry = EntryOf(file);
  return std::any_of(list.begin(), list.end(), [&](const Report& listed) {
    return listed.is_object() && listed.value("name", Report()) == entry["name"] &&
           listed.value("bytes", Report()) == entry["bytes"];
  });
}

// When a file's content, and when anything about it, last changed. Both are 0 if that is not known.
std::pair<std::int64_t, std::int64_t> NanosecondsOf([[maybe_unused]] const fs::path& file) {
#if defined(__linux__)
  if (struct stat facts{}; stat(file.c_str(), &facts) == 0) {
    const auto count = [](const timespec& time) { return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec; };
    return {count(facts.st_mtim), count(facts.st_ctim)};
  }
#endif
  return {};
}

// Release 0.1.0 wrote no list. It touched all of a run's files in one instant, and then renamed them. That tells its
// optional outputs from other files of such names.
bool IsOfUnlistedRun(const fs::path& file, const Report& report) {
  const std::string name = file.filename().string();
  const bool series = report.contains("volumes");
  const bool points = report.contains("inlier_share");
  const std::vector<std::string> certain =
      series ? std::vector<std::string>{kCorrected, kMotionTable, kMotionPlot, kReport}
             : (points ? OfAlignment(".") : OfRegistration());
  if (std::count(certain.begin(), certain.end(), name) > 0) {
    return true;
  }
  const bool optional = points ? name.rfind(std::string(kAlignedStem) + ".", 0) == 0
                               : name.rfind(kCarriedPrefix, 0) == 0 || name == kJacobian || name == kAntsAffine ||
                                     name == kAntsWarp || name == kAntsInverseWarp;
  if (series || !optional) {
    return false;
  }
  constexpr std::int64_t kMostBefore = 100'000'000;
  constexpr std::int64_t kMostAfter = 2'000'000;  // A script's next file takes longer to follow.
  std::int64_t lastTouched = 0;
  std::int64_t firstRenamed = std::numeric_limits<std::int64_t>::max();
  for (const std::string& other : certain) {
    if (const auto [modified, changed] = NanosecondsOf(file.parent_path() / other); modified != 0) {
      lastTouched = std::max(lastTouched, modified);
      firstRenamed = std::min(firstRenamed, changed);
    }
  }
  const std::int64_t at = NanosecondsOf(file).first;
  return at != 0 && at >= lastTouched - kMostBefore && at <= std::min(lastTouched + kMostAfter, firstRenamed);
}

}  // namespace

std::vector<std::string> OfRegistration() {
  return {kTransform, kInverse, kWarped, kOverlay, kReport};
}

std::vector<std::string> OfAlignment(const std::string& extension) {
  return {kTransform, kInverse, kAlignedStem + extension, kOverlay, kReport};
}

std::vector<std::string> OfStabilization() {
  return {kCorrected, kMean, kPoses, kMotionTable, kMotionPlot, kReport};
}

void ListInReport(const fs::path& folder) {
  Report report = Report::parse(std::ifstream(folder / kReport, std::ios::binary));
  Report& list = report[kListField] = Report::array();
  for (const fs::path& file : PlainFilesIn(folder)) {
    list.push_back(EntryOf(file));
  }
  std::ofstream text;
  text.exceptions(std::ios::failbit | std::ios::badbit);
  text.open(folder / kReport, std::ios::binary);
  text << report.dump(2) << '\n';
  text.close();
}

std::vector<fs::path> FoundIn(const fs::path& folder) {
  if (std::error_code absent; !fs::is_regular_file(folder / kReport, absent)) {
    return {};
  }
  const Report report = Report::parse(std::ifstream(folder / kReport, std::ios::binary), nullptr, false);
  if (!report.contains("cudafilters")) {
    return {};
  }
  std::vector<fs::path> found;
  for (const fs::path& file : PlainFilesIn(folder)) {
    if (report.contains(kListField) ? IsListed(file, report[kListField]) : IsOfUnlistedRun(file, report)) {
      found.push_back(file);
    }
  }
  found.push_back(folder / kReport);
  return found;
}

}  // namespace cudafilters::outputs
