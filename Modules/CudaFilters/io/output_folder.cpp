#include "io/output_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "core/base/names.h"
#include "core/formats/companions.h"
#include "core/formats/dicom_folder.h"
#include "core/report/publishing.h"
#include "io/itk_io.h"

namespace cudafilters::io {

namespace fs = std::filesystem;

namespace {

// Whether `output` is `input`, holds its voxels, header or gradients, or is a DICOM file of that folder.
bool IsPartOf(const fs::path& output, const fs::path& input) {
  if (const std::optional<formats::DicomFolder> source = formats::AsDicomFolder(input)) {
    return formats::IsDicom(output) && *fs::relative(output, source->folder).begin() != "..";
  }
  return formats::IsPartOfImage(output, input);
}

void ThrowIfDiskIsFull(int cause) {
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) {
    throw std::system_error(cause, std::generic_category());
  }
}

// Whatever its writer reported, a file that cannot grow by one byte may have been cut short.
void RequireRoomToSpare(const fs::path& file) {
  const std::uintmax_t size = fs::file_size(file);
  const int descriptor = open(file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  const bool grew = descriptor >= 0 && write(descriptor, "", 1) == 1;
  const int cause = errno;
  close(descriptor);
  if (grew) {
    fs::resize_file(file, size);
  } else {
    ThrowIfDiskIsFull(cause);
  }
}

}  // namespace

void RequireDiskSpace(const fs::path& path, std::uintmax_t bytes) {
  constexpr std::uintmax_t kHeaders = 1U << 16U;
  const std::string trial = path.string() + ".room";
  const int descriptor = open(trial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) {
    return ThrowIfDiskIsFull(errno);
  }
  unlink(trial.c_str());
#if defined(__APPLE__)
  const int cause = fs::space(fs::absolute(path).parent_path()).available < bytes + kHeaders ? ENOSPC : 0;
#else
  const int cause = posix_fallocate(descriptor, 0, static_cast<off_t>(bytes + kHeaders));
#endif
  close(descriptor);
  ThrowIfDiskIsFull(cause);
}

OutputFolder::OutputFolder(fs::path folder, const std::vector<std::string>& files, std::vector<std::string> inputs,
                           std::string option)
    : folder_(std::move(folder)), inputs_(std::move(inputs)), option_(std::move(option)) {
  if (folder_.empty()) {
    throw InputError("The output folder has no name; give one after " + option_ + ".");
  }
  for (const std::string& file : files) {
    RequireReplaceable(folder_ / file);
  }
  std::error_code error;
  for (fs::path part = folder_; part.has_relative_path() && !fs::exists(fs::symlink_status(part, error));
       part = part.parent_path()) {
    created_.push_back(part);
  }
  staging_ = folder_ / Concat(".cudafilters-", std::hex, std::random_device()());
  // Only we can look in, because an output may replace a private file.
  if (fs::create_directories(folder_, error); !error && mkdir(staging_.c_str(), S_IRWXU) != 0) {
    error.assign(errno, std::generic_category());
  }
  if (error) {
    staging_.clear();
    CleanUp();
    throw InputError(Concat("The output folder '", folder_.string(), "' cannot be written (", error.message(),
                            "); choose another ", option_, "."));
  }
}

void OutputFolder::RequireReplaceable(const fs::path& output) const {
  std::error_code error;
  // One look, for another run may remove the file at any time.
  if (const fs::file_status found = fs::status(output, error);
      !output.has_filename() || fs::is_directory(found) || fs::is_other(found)) {
    throw InputError(Concat("The output '", output.string(), "' is a folder or a device, not a file; choose another ",
                            option_, "."));
  }
  if (IsInput(output)) {
    throw InputError(
        Concat("The output '", output.string(), "' would replace an input; choose another ", option_, "."));
  }
}

bool OutputFolder::IsInput(const fs::path& file) const {
  return std::any_of(inputs_.begin(), inputs_.end(), [&](const std::string& input) { return IsPartOf(file, input); });
}

void OutputFolder::Deliver(const Writer& write, bool result) {
  try {
    write(staging_);
    const std::vector<fs::path> files(fs::directory_iterator(staging_), {});
    for (const fs::path& file : files) {
      RequireReplaceable(folder_ / file.filename());
      RequireRoomToSpare(file);
    }
    formats::RequireNoImageSpoiled(staging_);
    if (result) {
      outputs::PublishResult(staging_, [this](const fs::path& file) { return IsInput(file); });
    } else {
      outputs::PublishFiles(staging_);
    }
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Concat("The outputs could not be written to '", folder_.string(), "' (", CauseOf(error),
                       "); check that the disk has room and that the format can hold the pixel type."));
  } catch (...) {  // HDF5's exceptions do not derive from std::exception.
    throw Error(Concat("The outputs could not be written to '", folder_.string(), "'; check that the disk has room."));
  }
  created_.clear();
}

void OutputFolder::CleanUp() noexcept {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
  for (const fs::path& folder : created_) {
    fs::remove(folder, ignored);  // It stays if anything else has been put there.
  }
}

}  // namespace cudafilters::io
