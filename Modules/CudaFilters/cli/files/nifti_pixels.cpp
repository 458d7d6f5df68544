#include "cli/files/nifti_pixels.h"

#include <zlib.h>

#include <filesystem>
#include <map>
#include <stdexcept>

#include "core/base/error.h"
#include "nifti1_io.h"

namespace cudafilters::cli {
namespace {

void ReadStoredBytes(const nifti_image& header, void* destination, std::size_t bytes) {
  // zlib passes an uncompressed file through. The voxels of a header file may be compressed without its knowing.
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(header.iname, "rb"), gzclose);
  if (!file) {
    file.reset(gzopen((std::string(header.iname) + ".gz").c_str(), "rb"));
  }
  if (!file) {
    throw std::runtime_error("the file with its voxels is missing");
  }
  gzbuffer(file.get(), 1U << 18U);
  const bool whole =
      gzseek(file.get(), header.iname_offset, SEEK_SET) >= 0 && gzfread(destination, 1, bytes, file.get()) == bytes;
  gzgetc(file.get());  // Reaching the end verifies the checksum.
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (!whole || status != Z_OK) {
    throw std::runtime_error(status == Z_DATA_ERROR ? "its compressed data is corrupt" : "it ends too soon");
  }
}

}  // namespace

std::optional<Image> ReadNiftiPixels(const std::string& path, const Geometry& grid, PixelType type) {
  const std::map<int, PixelType> scalars{{DT_UINT8, PixelType::UInt8},     {DT_INT8, PixelType::Int8},
                                         {DT_UINT16, PixelType::UInt16},   {DT_INT16, PixelType::Int16},
                                         {DT_UINT32, PixelType::UInt32},   {DT_INT32, PixelType::Int32},
                                         {DT_UINT64, PixelType::UInt64},   {DT_INT64, PixelType::Int64},
                                         {DT_FLOAT32, PixelType::Float32}, {DT_FLOAT64, PixelType::Float64}};
  const std::unique_ptr<nifti_image, decltype(&nifti_image_free)> header(nifti_image_read(path.c_str(), 0),
                                                                         nifti_image_free);
  if (!header) {
    throw std::runtime_error("its header cannot be read");
  }
  const auto scalar = scalars.find(header->datatype);
  if (scalar == scalars.end() || header->nu > 1 || static_cast<std::int64_t>(header->nvox) != grid.Voxels()) {
    if (const std::filesystem::path file(path); file.extension() == ".gz" && exists(file.parent_path() / file.stem())) {
      throw InputError(Concat("ITK would read the voxels of '", path, "' from '", file.stem().string(),
                              "' beside it; move or rename one of the two."));
    }
    Geometry bytes;
    bytes.size[0] = static_cast<std::int64_t>(nifti_get_volsize(header.get()));
    Image unused(bytes, PixelType::UInt8);
    ReadStoredBytes(*header, unused.data(), unused.size());
    return std::nullopt;
  }

  Image stored(grid, scalar->second);
  ReadStoredBytes(*header, stored.data(), stored.size());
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

}  // namespace cudafilters::cli
