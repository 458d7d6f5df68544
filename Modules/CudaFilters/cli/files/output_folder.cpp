#include "cli/files/output_folder.h"

#include <random>

#include "cli/files/itk_io.h"
#include "core/base/names.h"

namespace cudafilters::cli {

namespace fs = std::filesystem;

namespace {

// Whether `output` is `input`, or by its name the other half of a header and its voxels.
bool IsPartOf(const fs::path& output, const fs::path& input) {
  std::error_code error;
  std::vector<fs::path> parts{input};
  if (const std::string kind = LowerCase(input.extension());
      kind == ".mhd" || kind == ".nhdr" || kind == ".hdr" || kind == ".img") {
    for (const char* extension : {".raw", ".raw.gz", ".zraw", ".img", ".img.gz", ".hdr"}) {
      parts.push_back(fs::path(input).replace_extension(extension));
    }
  }
  return std::any_of(parts.begin(), parts.end(),
                     [&](const fs::path& part) { return fs::equivalent(output, part, error); });
}

}  // namespace

OutputFolder::OutputFolder(fs::path folder, const std::vector<std::string>& files, std::vector<std::string> inputs)
    : folder_(std::move(folder)), inputs_(std::move(inputs)) {
  if (folder_.empty()) {
    throw InputError("The output folder has no name; give one after -o.");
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
  if (!fs::create_directories(staging_, error)) {
    staging_.clear();
    CleanUp();
    throw InputError(Concat("The output folder '", folder_.string(), "' cannot be written (", error.message(),
                            "); choose another -o."));
  }
}

void OutputFolder::RequireReplaceable(const fs::path& output) const {
  std::error_code error;
  if (!output.has_filename() || (fs::exists(output, error) && !fs::is_regular_file(output, error))) {
    throw InputError(
        Concat("The output '", output.string(), "' is a folder or a device, not a file; choose another -o."));
  }
  for (const std::string& input : inputs_) {
    if (IsPartOf(output, input)) {
      throw InputError(Concat("The output '", output.string(), "' would replace an input; choose another -o."));
    }
  }
}

void OutputFolder::Publish(const std::function<void(const fs::path&)>& write) {
  try {
    write(staging_);
    const std::vector<fs::path> files(fs::directory_iterator(staging_), {});
    for (const fs::path& file : files) {
      RequireReplaceable(folder_ / file.filename());
    }
    for (const fs::path& file : files) {
      fs::rename(file, folder_ / file.filename());
    }
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Concat("The outputs could not be written to '", folder_.string(), "' (", CauseOf(error),
                       "); check that the disk has room and that the format can hold the pixel type."));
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

}  // namespace cudafilters::cli
