// The plug-in shares this file, and finds HDF5's functions through ITK's own library, whichever version that brings. So
// this calls only C functions that every version since 1.10.3 has, and no macro that checks the version.

#include "io/hdf5_chunks.h"

#include "core/base/context.h"
#include "core/base/host/parallel_for.h"
#include "itk_hdf5.h"

namespace cudafilters::io {
namespace {

constexpr std::int64_t kValuesPerChunk = 1 << 18;  // So many floats fit in HDF5's cache.

template <class Status>
Status CheckedByHdf5(Status status) {
  if (status < 0) {
    throw std::runtime_error("HDF5 could not write a displacement field");
  }
  return status;
}

struct Hdf5Handle {
  Hdf5Handle(hid_t opened) : id(CheckedByHdf5(opened)) {}
  ~Hdf5Handle() { H5Idec_ref(id); }
  Hdf5Handle(const Hdf5Handle&) = delete;
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;

  hid_t id;
};

// As HDF5's filter does: the first bytes of all values, then the second bytes, and so on.
template <std::int64_t Planes>
void Shuffle(const char* __restrict values, std::int64_t count, char* __restrict planes, std::int64_t planeSize) {
  for (std::int64_t value = 0; value < count; ++value) {
    for (std::int64_t plane = 0; plane < Planes; ++plane) {
      planes[plane * planeSize + value] = values[Planes * value + plane];
    }
  }
}

}  // namespace

template <class Real>
PackedParameters::PackedParameters(const Real* values, std::int64_t count, const Codec& codec)
    : count_(count), perChunk_(std::min(count, kValuesPerChunk)), chunks_(DivideUp(count, kValuesPerChunk)) {
  ParallelFor(Host{ResolveThreads(0)}, static_cast<std::int64_t>(chunks_.size()), [&](std::int64_t chunk) {
    const std::int64_t first = chunk * perChunk_;
    thread_local std::string planes;             // Kept, as `Deflate` keeps its memory.
    planes.assign(sizeof(Real) * perChunk_, 0);  // The last chunk has the full size too.
    Shuffle<sizeof(Real)>(reinterpret_cast<const char*>(values + first), std::min(perChunk_, count - first),
                          planes.data(), perChunk_);
    chunks_[chunk] = codec.deflate(planes, Framing::Zlib);
  });
}

template PackedParameters::PackedParameters(const float*, std::int64_t, const Codec&);
template PackedParameters::PackedParameters(const double*, std::int64_t, const Codec&);

std::size_t PackedParameters::Bytes() const {
  constexpr std::size_t kIndexEntry = 128;
  std::size_t bytes = 0;
  for (const std::string& chunk : chunks_) {
    bytes += chunk.size() + kIndexEntry;
  }
  return bytes;
}

void PackedParameters::WriteInto(const std::string& path, std::size_t position,
                                 std::optional<std::int64_t> type) const {
  constexpr unsigned int kReadAndWrite = 1;
  constexpr hid_t kDefault = 0;
  const std::string name = "TransformGroup/" + std::to_string(position) + "/TransformParameters";
  const hsize_t count = count_;
  const hsize_t perChunk = perChunk_;
  const Hdf5Handle file = H5Fopen(path.c_str(), kReadAndWrite, kDefault);
  const Hdf5Handle old = H5Dopen2(file.id, name.c_str(), kDefault);
  const Hdf5Handle oldType = H5Dget_type(old.id);
  const Hdf5Handle layout = H5Dget_create_plist(old.id);
  CheckedByHdf5(H5Premove_filter(layout.id, H5Z_FILTER_ALL));
  CheckedByHdf5(H5Pset_chunk(layout.id, 1, &perChunk));
  CheckedByHdf5(H5Pset_alloc_time(layout.id, H5D_ALLOC_TIME_INCR));
  CheckedByHdf5(H5Pset_shuffle(layout.id));
  CheckedByHdf5(H5Pset_deflate(layout.id, 1));
  CheckedByHdf5(H5Ldelete(file.id, name.c_str(), kDefault));
  const Hdf5Handle space = H5Screate_simple(1, &count, nullptr);
  const Hdf5Handle set =
      H5Dcreate2(file.id, name.c_str(), type.value_or(oldType.id), space.id, kDefault, layout.id, kDefault);
  hsize_t first = 0;
  for (const std::string& chunk : chunks_) {
    CheckedByHdf5(H5Dwrite_chunk(set.id, kDefault, 0, &first, chunk.size(), chunk.data()));
    first += perChunk;
  }
  CheckedByHdf5(H5Fflush(file.id, H5F_SCOPE_LOCAL));
}

}  // namespace cudafilters::io
