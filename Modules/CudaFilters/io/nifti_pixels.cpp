#include "io/nifti_pixels.h"

#include <zlib.h>

#include <filesystem>
#include <map>
#include <stdexcept>

#include "core/base/error.h"
#include "io/stored_voxels.h"
#include "nifti1_io.h"

namespace cudafilters::io {
namespace {

// The voxels as they lie in their file, which has room for them.
class NiftiFile {
 public:
  explicit NiftiFile(const std::string& path) : header_(nifti_image_read(path.c_str(), 0), nifti_image_free) {
    if (!header_ || header_->iname_offset < 0) {
      throw std::runtime_error("its header cannot be read");
    }
    // zlib passes an uncompressed file through. The voxels of a header file may be compressed without its knowing.
    std::string name = header_->iname;
    name += std::filesystem::exists(name) ? "" : ".gz";
    file_.reset(gzopen(name.c_str(), "rb"));
    if (!file_) {
      throw std::runtime_error("the file with its voxels is missing");
    }
    gzbuffer(file_.get(), 1U << 18U);
    RequireRoom(header_->iname_offset + static_cast<double>(header_->nvox) * header_->nbyper,
                static_cast<double>(std::filesystem::file_size(name)) * (IsCompressed() ? kMostDeflation : 1));
  }

  const nifti_image& header() const { return *header_; }

  void Read(void* destination, std::size_t bytes) { ReadAt(header_->iname_offset, destination, bytes); }

  void Verify() {
    if (char last = 0; IsCompressed()) {
      ReadAt(header_->iname_offset + nifti_get_volsize(header_.get()) - 1, &last, 1);
    }
  }

 private:
  bool IsCompressed() const { return gzdirect(file_.get()) == 0; }

  void ReadAt(std::size_t offset, void* destination, std::size_t bytes) {
    const bool whole = gzseek(file_.get(), static_cast<z_off_t>(offset), SEEK_SET) >= 0 &&
                       gzfread(destination, 1, bytes, file_.get()) == bytes;
    gzgetc(file_.get());  // Reaching the end verifies the checksum.
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (!whole || status != Z_OK) {
      throw std::runtime_error(status == Z_DATA_ERROR ? "its compressed data is corrupt" : "it ends too soon");
    }
  }

  std::unique_ptr<nifti_image, decltype(&nifti_image_free)> header_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_{nullptr, gzclose};
};

}  // namespace

std::optional<Image> ReadNiftiPixels(const std::string& path, const Geometry& grid, PixelType type) {
  const std::map<int, PixelType> scalars{{DT_UINT8, PixelType::UInt8},     {DT_INT8, PixelType::Int8},
                                         {DT_UINT16, PixelType::UInt16},   {DT_INT16, PixelType::Int16},
                                         {DT_UINT32, PixelType::UInt32},   {DT_INT32, PixelType::Int32},
                                         {DT_UINT64, PixelType::UInt64},   {DT_INT64, PixelType::Int64},
                                         {DT_FLOAT32, PixelType::Float32}, {DT_FLOAT64, PixelType::Float64}};
  NiftiFile voxels(path);
  const nifti_image* const header = &voxels.header();
  const auto scalar = scalars.find(header->datatype);
  if (scalar == scalars.end() || header->nu > 1 || static_cast<std::int64_t>(header->nvox) != grid.Voxels()) {
    if (const std::filesystem::path file(path); file.extension() == ".gz" && exists(file.parent_path() / file.stem())) {
      throw InputError(Concat("ITK would read the voxels of '", path, "' from '", file.stem().string(),
                              "' beside it; move or rename one of the two."));
    }
    voxels.Verify();
    return std::nullopt;
  }

  Image stored(grid, scalar->second);
  voxels.Read(stored.data(), stored.size());
  if (header->swapsize > 1 && header->byteorder != nifti_short_order()) {
    nifti_swap_Nbytes(header->nvox, header->swapsize, stored.data());
  }
  const double slope = header->scl_slope == 0 ? 1 : header->scl_slope;
  const double intercept = header->scl_inter;
  if (slope == 1 && intercept == 0 && stored.type() == type) {
    return stored;
  }
  const Pixels pixels = stored.view().pixels;
  return MakeImage(grid, type, [&](const Index3& voxel) { return slope * pixels.Load(voxel) + intercept; });
}

void RequireWholeNifti(const std::string& path) {
  NiftiFile(path).Verify();
}

}  // namespace cudafilters::io
