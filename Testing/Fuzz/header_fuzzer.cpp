// Gives each input to every parser of image and transform headers that is our own.

#include "Testing/Fuzz/input_file.h"
#include "cli/files/dicom_length.h"
#include "cli/files/nifti_pixels.h"
#include "cli/files/stored_voxels.h"
#include "cli/files/transform_claims.h"
#include "core/base/error.h"
#include "nifti1_io.h"

namespace cudafilters {
namespace {

// The command takes the number of voxels from ITK, which has it from the same library.
void ReadNifti(const InputFile& file, PixelType type) {
  const std::unique_ptr<nifti_image, decltype(&nifti_image_free)> header(nifti_image_read(file.path.c_str(), 0),
                                                                         nifti_image_free);
  if (header && static_cast<double>(header->nvox) <= kMostValues) {
    Geometry row;
    row.size[0] = static_cast<std::int64_t>(header->nvox);
    Allowing<std::runtime_error>([&] { cli::ReadNiftiPixels(file.path, row, type); });
    Allowing<std::runtime_error>([&] { cli::RequireWholeNifti(file.path); });
  }
}

}  // namespace
}  // namespace cudafilters

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cudafilters;
  nifti_set_debug_level(0);
  ReadNifti({data, size, size > 0 && data[0] == 0x1F ? ".nii.gz" : ".nii"}, static_cast<PixelType>(size % 10));
  for (const char* extension : {".tfm", ".mat"}) {
    Allowing<InputError>([&] { cli::CheckTransformFile(InputFile(data, size, extension).path, "It"); });
  }
  for (const char* extension : {".nrrd", ".mha"}) {
    cli::StoredVoxels(InputFile(data, size, extension).path).Room();
  }
  Allowing<InputError>([&] { cli::RefuseTruncatedDicom(InputFile(data, size, ".dcm").path); });
  return 0;
}
