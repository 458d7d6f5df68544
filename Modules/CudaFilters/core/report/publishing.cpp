#include "core/report/publishing.h"

#if __has_include(<sys/file.h>)

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/report/outputs.h"

namespace cudafilters::outputs {
namespace {

namespace fs = std::filesystem;

using Json = nlohmann::ordered_json;

constexpr const char* kMemberField = "template_member";

class OpenFile {
 public:
  OpenFile(const fs::path& path, int flags) : descriptor_(open(path.c_str(), flags | O_CLOEXEC, DEFFILEMODE)) {}
  ~OpenFile() { close(descriptor_); }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

[[noreturn]] void ThrowLastError() {
  throw std::system_error(errno, std::generic_category());
}

// NFS locks only files, not folders. The holder removes this one, so a waiter checks that it has the present one.
void InTurn(const fs::path& folder, const std::function<void()>& change) {
  const fs::path path = folder / ".cudafilters-lock";
  while (true) {
    const OpenFile lock(path, O_RDWR | O_CREAT | O_NOFOLLOW);
    if (lock.get() < 0) {
      ThrowLastError();
    }
    fchmod(lock.get(), DEFFILEMODE);  // Whoever may write in the folder may wait for it.
    struct stat held {};
    struct stat present {};
    // Any other failure is that of a file system without locks.
    if ((flock(lock.get(), LOCK_EX) != 0 && errno == EINTR) || stat(path.c_str(), &present) != 0) {
      continue;
    }
    if (fstat(lock.get(), &held) == 0 && held.st_ino != present.st_ino) {
      continue;
    }
    try {
      change();
    } catch (...) {
      unlink(path.c_str());
      throw;
    }
    unlink(path.c_str());
    return;
  }
}

// A file system that cannot sync says EINVAL.
void Sync(const OpenFile& file) {
  if (file.get() < 0 || (fsync(file.get()) != 0 && errno != EINVAL)) {
    ThrowLastError();
  }
}

void Prepare(const fs::path& staged, const fs::path& replaced) {
  const OpenFile file(staged, O_RDONLY);
  if (struct stat old{}; stat(replaced.c_str(), &old) == 0) {
    // Rights that were meant for a group that we are not in must not pass to ours.
    const bool sameGroup = fchown(file.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
    const mode_t mode = old.st_mode & ACCESSPERMS;
    fchmod(file.get(), sameGroup ? mode : mode & (S_IRWXU | S_IRWXO | (mode & S_IRWXO) << 3U));
  }
  Sync(file);
}

// `clear` runs in the same turn, before the first file moves. A report tells of the other files, so it comes last.
void MoveIntoPlace(const fs::path& staging, const std::function<void()>& clear) {
  const fs::path folder = staging.parent_path();
  std::vector<fs::path> files(fs::directory_iterator(staging), {});
  std::stable_partition(files.begin(), files.end(), [](const fs::path& file) { return file.filename() != kReport; });
  for (const fs::path& file : files) {
    Prepare(file, folder / file.filename());
  }
  InTurn(folder, [&] {
    clear();
    for (const fs::path& file : files) {
      fs::rename(file, folder / file.filename());
    }
  });
  if (const OpenFile entries(folder, O_RDONLY); entries.get() >= 0) {  // One may write in a folder and not read it.
    Sync(entries);
  }
}

void RemoveResult(const fs::path& folder, const IsInput& stays) {
  for (const fs::path& file : FoundIn(folder)) {
    if (!stays(file)) {
      fs::remove(file);
    }
  }
}

bool Has(const fs::path& folder, const std::function<bool(const fs::path&)>& isWanted) {
  const std::vector<fs::path> files = FoundIn(folder);
  return std::any_of(files.begin(), files.end(), isWanted);
}

// A name need not be UTF-8.
std::string TextOf(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

bool IsMember(const fs::path& folder) {
  if (std::error_code absent;
      !fs::is_directory(fs::symlink_status(folder, absent)) || !fs::is_regular_file(folder / kReport, absent)) {
    return false;
  }
  const Json report = Json::parse(std::ifstream(folder / kReport, std::ios::binary), nullptr, false);
  return report.contains(kMemberField) && TextOf(report[kMemberField]) == TextOf(folder.filename().string());
}

}  // namespace

void PublishFiles(const fs::path& staging) {
  MoveIntoPlace(staging, [] {});
}

// The earlier report goes before any file is replaced, so that after a kill none vouches for a mixture.
void PublishResult(const fs::path& staging, const IsInput& isInput) {
  ListInReport(staging);
  MoveIntoPlace(staging, [&] {
    const auto isReplaced = [&](const fs::path& file) { return fs::exists(staging / file.filename()); };
    const bool superseded = Has(staging.parent_path(),
                                [&](const fs::path& file) { return file.filename() != kReport && isReplaced(file); });
    RemoveResult(staging.parent_path(), [&](const fs::path& file) {
      return isInput(file) || (file.filename() != kReport && (!superseded || isReplaced(file)));
    });
  });
}

void WithdrawResult(const fs::path& folder, const IsInput& isInput) {
  if (!FoundIn(folder).empty()) {
    InTurn(folder, [&] { RemoveResult(folder, isInput); });
  }
}

std::string AsMember(const std::string& report, const std::string& name) {
  Json marked = Json::parse(report);
  marked[kMemberField] = name;
  return TextOf(marked) + '\n';
}

void WithdrawGroup(const fs::path& folder, const std::vector<std::string>& kept, const IsInput& isInput) {
  if (Has(folder, [](const fs::path& file) { return file.filename() == kTemplate; })) {
    WithdrawResult(folder, isInput);
  }
  std::error_code ignored;
  for (const fs::path& inner : std::vector<fs::path>(fs::directory_iterator(folder, ignored), {})) {
    if (std::count(kept.begin(), kept.end(), inner.filename().string()) == 0 && IsMember(inner)) {
      WithdrawResult(inner, isInput);
      fs::remove(inner, ignored);  // It stays if it holds anything else.
    }
  }
}

}  // namespace cudafilters::outputs

#endif
