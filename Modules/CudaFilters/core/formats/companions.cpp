#include "core/formats/companions.h"

#include "core/base/error.h"
#include "core/formats/diffusion.h"
#include "core/formats/files.h"
#include "core/formats/nifti_file.h"
#include "core/formats/stored_voxels.h"
#include "core/formats/text.h"

namespace cudafilters::formats {

namespace fs = std::filesystem;

bool IsPartOfImage(const fs::path& file, const fs::path& image) {
  std::vector<fs::path> parts = StoredVoxels(image).files;
  parts.push_back(image);
  const std::vector<std::string> gradients = GradientFilesOf(image.string());
  parts.insert(parts.end(), gradients.begin(), gradients.end());
  if (const std::string kind = FullExtension(image.string()); StartsWith(kind, ".hdr") || StartsWith(kind, ".img")) {
    parts.insert(parts.end(), {PartOfPair(image.string(), ".hdr"), PartOfPair(image.string(), ".img")});
  }
  std::error_code absent;
  return std::any_of(parts.begin(), parts.end(),
                     [&](const fs::path& part) { return fs::equivalent(file, part, absent); });
}

void RequireNoImageSpoiled(const fs::path& staging) {
  for (const fs::directory_entry& staged : fs::directory_iterator(staging)) {
    const fs::path replaced = staging.parent_path() / staged.path().filename();
    // The parts of an image differ in their extensions only.
    for (const char* extension : {".nii", ".nii.gz", ".hdr", ".mhd", ".nhdr"}) {
      const fs::path image = WithExtension(replaced.string(), extension);
      if (std::error_code absent; fs::is_regular_file(image, absent) &&
                                  !fs::exists(staging / image.filename(), absent) && IsPartOfImage(replaced, image)) {
        throw InputError(Concat("The output '", replaced.string(), "' would replace a part of '", image.string(),
                                "'; choose another name."));
      }
    }
  }
}

}  // namespace cudafilters::formats
