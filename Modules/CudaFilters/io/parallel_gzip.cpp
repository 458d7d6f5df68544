#include "io/parallel_gzip.h"

#include <zlib.h>

#include <fstream>
#include <future>

#include "core/base/context.h"
#include "core/base/extent.h"
#include "core/base/host/parallel_for.h"

namespace cudafilters::io {
namespace {

constexpr std::int64_t kBlockBytes = 1 << 18;
constexpr std::int64_t kBlocksPerRound = 256;

struct Block {
  std::vector<Bytef> bytes;
  uLong checksum;
  std::int64_t length;
};

// Each block ends on a whole byte and refers to nothing before it, so blocks can simply be joined.
Block Deflate(const std::filesystem::path& source, std::int64_t begin, std::int64_t total) {
  std::vector<Bytef> plain(std::min(kBlockBytes, total - begin));
  std::ifstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(source, std::ios::binary);
  file.seekg(begin).read(reinterpret_cast<char*>(plain.data()), static_cast<std::streamsize>(plain.size()));

  const auto length = static_cast<uInt>(plain.size());
  Block block{std::vector<Bytef>(2 * plain.size() + 64), crc32(0, plain.data(), length), length};
  z_stream stream{};
  if (deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = plain.data();
  stream.avail_in = length;
  stream.next_out = block.bytes.data();
  stream.avail_out = static_cast<uInt>(block.bytes.size());
  deflate(&stream, begin + length == total ? Z_FINISH : Z_SYNC_FLUSH);
  block.bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return block;
}

}  // namespace

void GzipInParallel(const std::filesystem::path& source, const std::filesystem::path& destination) {
  const auto total = static_cast<std::int64_t>(std::filesystem::file_size(source));
  const std::int64_t count = std::max<std::int64_t>(DivideUp(total, kBlockBytes), 1);
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(destination, std::ios::binary);
  file.write("\x1f\x8b\x08\0\0\0\0\0\0\xff", 10);  // The header, with no name, time or system.

  uLong checksum = 0;
  std::future<void> writing = std::async(std::launch::deferred, [] {});
  for (std::int64_t first = 0; first < count; first += kBlocksPerRound) {
    const std::int64_t round = std::min(kBlocksPerRound, count - first);
    std::vector<Block> blocks(round);
    ParallelFor(Host{ResolveThreads(0)}, round,
                [&](std::int64_t i) { blocks[i] = Deflate(source, (first + i) * kBlockBytes, total); });
    writing.get();
    writing = std::async(std::launch::async, [&file, &checksum, ready = std::move(blocks)] {
      for (const Block& block : ready) {
        file.write(reinterpret_cast<const char*>(block.bytes.data()), static_cast<std::streamsize>(block.bytes.size()));
        checksum = crc32_combine(checksum, block.checksum, block.length);
      }
    });
  }
  writing.get();
  for (const std::uint64_t word : {std::uint64_t{checksum}, static_cast<std::uint64_t>(total)}) {
    for (unsigned int shift = 0; shift < 32; shift += 8) {
      file.put(static_cast<char>(word >> shift));
    }
  }
  file.close();
}

}  // namespace cudafilters::io
