// HDF5 is not linked: its functions are found through ITK's own library for these files, whichever version that brings.
// So this calls only C functions that every version since 1.10.3 has, and no macro that checks the version.

#include "plugin/hdf5_fields.h"

#include <algorithm>

#include "itk_hdf5.h"
#include "plugin/packing.h"

namespace cudafilters::plugin {
namespace {

struct Handle {
  Handle(hid_t opened) : id(opened) {}
  ~Handle() {
    if (id >= 0) {
      H5Idec_ref(id);
    }
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  hid_t id;
};

}  // namespace

bool ReplaceParameters(const std::string& path, std::size_t position, const double* fixed, std::string_view values) {
  constexpr unsigned int kReadAndWrite = 1;
  constexpr hid_t kDefault = 0;
  constexpr const char* kName = "TransformParameters";
  const Handle file = H5Fopen(path.c_str(), kReadAndWrite, kDefault);
  const Handle group = H5Gopen2(file.id, ("TransformGroup/" + std::to_string(position)).c_str(), kDefault);
  const Handle grid = H5Dopen2(group.id, "TransformFixedParameters", kDefault);
  const Handle gridType = H5Dget_type(grid.id);
  const Handle old = H5Dopen2(group.id, kName, kDefault);
  const Handle type = H5Dget_type(old.id);
  const Handle layout = H5Dget_create_plist(old.id);
  const std::size_t valueBytes = H5Tget_size(type.id);
  if (valueBytes == 0 || H5Pget_nfilters(layout.id) != 1 ||
      H5Dwrite(grid.id, gridType.id, kDefault, kDefault, kDefault, fixed) < 0) {
    return false;
  }
  const hsize_t count = values.size() / valueBytes;
  const hsize_t perChunk = std::min<hsize_t>(count, 1 << 18);
  const std::vector<std::string> chunks = PackChunks(values, perChunk * valueBytes);
  const Handle space = H5Screate_simple(1, &count, nullptr);
  if (H5Pset_chunk(layout.id, 1, &perChunk) < 0 || H5Ldelete(group.id, kName, kDefault) < 0) {
    return false;
  }
  const Handle set = H5Dcreate2(group.id, kName, type.id, space.id, kDefault, layout.id, kDefault);
  hsize_t first = 0;
  for (const std::string& chunk : chunks) {
    if (H5Dwrite_chunk(set.id, kDefault, 0, &first, chunk.size(), chunk.data()) < 0) {
      return false;
    }
    first += perChunk;
  }
  return H5Fflush(file.id, H5F_SCOPE_LOCAL) >= 0;
}

}  // namespace cudafilters::plugin
