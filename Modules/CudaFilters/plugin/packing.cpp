#include "plugin/packing.h"

#include <zlib.h>

#include <array>
#include <fstream>
#include <mutex>

#include "core/base/context.h"
#include "core/base/host/parallel_for.h"

namespace cudafilters::plugin {
namespace {

// A field repeats nothing but its zeros, and looking only for runs is three times as fast.
std::string Pack(std::string_view plain, bool isField, int windowBits, int flush) {
  z_stream stream{};
  std::string packed(plain.size() + plain.size() / 4 + 64, 0);
  if (deflateInit2(&stream, 1, Z_DEFLATED, windowBits, MAX_MEM_LEVEL, isField ? Z_RLE : Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(plain.data()));
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, flush);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace

std::vector<std::string> PackChunks(std::string_view field, std::size_t chunkBytes) {
  std::vector<std::string> chunks((field.size() + chunkBytes - 1) / chunkBytes);
  ParallelFor(Host{ResolveThreads(0)}, static_cast<std::int64_t>(chunks.size()), [&](std::int64_t at) {
    std::string plain(field.substr(at * chunkBytes, chunkBytes));
    plain.resize(chunkBytes);
    chunks[at] = Pack(plain, true, MAX_WBITS, Z_FINISH);
  });
  return chunks;
}

// Each block ends on a whole byte and refers to nothing before it. Whoever finishes the next one writes all that are
// ready, while the other threads go on packing.
void WriteGzip(const std::string& path, std::string_view contents, bool isField) {
  constexpr std::size_t kBlockBytes = 1 << 18;
  const std::size_t count = contents.size() / kBlockBytes + 1;
  const auto plain = [&](std::size_t at) { return contents.substr(at * kBlockBytes, kBlockBytes); };
  std::ofstream file(path, std::ios::binary);
  file << std::string_view("\x1f\x8b\x08\0\0\0\0\0\0\xff", 10);
  std::vector<std::string> blocks(count);
  std::vector<uLong> sums(count);
  std::size_t written = 0;
  std::mutex mutex;
  ParallelFor(Host{ResolveThreads(0)}, static_cast<std::int64_t>(count), [&](std::size_t at) {
    sums[at] = crc32_z(0, reinterpret_cast<const Bytef*>(plain(at).data()), plain(at).size());
    std::string block = Pack(plain(at), isField, -MAX_WBITS, at + 1 == count ? Z_FINISH : Z_SYNC_FLUSH);
    std::unique_lock lock(mutex);
    blocks[at] = std::move(block);
    for (std::size_t next = at; next == written && next < count && !blocks[next].empty(); written = ++next) {
      lock.unlock();
      file << std::string(std::move(blocks[next]));
      lock.lock();
    }
  });
  std::array<std::uint64_t, 2> trailer{0, contents.size()};
  for (std::size_t at = 0; at < count; ++at) {
    trailer[0] = crc32_combine(trailer[0], sums[at], static_cast<z_off_t>(plain(at).size()));
  }
  for (int byte = 0; byte < 8; ++byte) {
    file.put(static_cast<char>(trailer[byte / 4] >> (8 * (byte % 4))));
  }
  file.close();
  if (!file) {
    throw std::runtime_error("'" + path + "' was not written");
  }
}

}  // namespace cudafilters::plugin
