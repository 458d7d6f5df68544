#include "io/parallel_gzip.h"

#include <zlib.h>

#include <fstream>
#include <future>

#include "core/base/context.h"
#include "core/base/host/parallel_for.h"
#include "io/write_back.h"

namespace cudafilters::io {
namespace {

constexpr std::int64_t kBlockBytes = 1 << 18;
constexpr std::int64_t kBlocksPerRound = 256;

struct Block {
  std::string bytes;
  uLong checksum;
  z_off_t length;
};

Block Packed(std::string_view plain, bool last, const Codec& codec) {
  return {codec.deflate(plain, last ? Framing::LastBlock : Framing::InnerBlock), codec.checksum(plain),
          static_cast<z_off_t>(plain.size())};
}

}  // namespace

void GzipInParallel(const std::string& destination, std::initializer_list<std::string_view> parts, const Codec& codec) {
  std::vector<std::string_view> plain;
  std::uint64_t total = 0;
  for (const std::string_view part : parts) {
    for (std::size_t at = 0; at < part.size(); at += kBlockBytes) {
      plain.push_back(part.substr(at, kBlockBytes));
    }
    total += part.size();
  }
  plain.resize(std::max<std::size_t>(plain.size(), 1));
  const auto count = static_cast<std::int64_t>(plain.size());
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(destination, std::ios::binary);
  file.write("\x1f\x8b\x08\0\0\0\0\0\0\xff", 10);  // The header, with no name, time or system.

  const Host host{ResolveThreads(0)};
  const std::launch policy = host.threads > 1 ? std::launch::async : std::launch::deferred;
  uLong checksum = 0;
  std::future<void> writing = std::async(std::launch::deferred, [] {});
  for (std::int64_t first = 0; first < count; first += kBlocksPerRound) {
    const std::int64_t round = std::min(kBlocksPerRound, count - first);
    std::vector<Block> blocks(round);
    ParallelFor(host, round,
                [&](std::int64_t i) { blocks[i] = Packed(plain[first + i], first + i + 1 == count, codec); });
    writing.get();
    writing = std::async(policy, [&file, &checksum, ready = std::move(blocks)] {
      for (const Block& block : ready) {
        file << block.bytes;
        checksum = crc32_combine(checksum, block.checksum, block.length);
      }
    });
  }
  writing.get();
  for (const std::uint64_t word : {std::uint64_t{checksum}, total}) {
    for (unsigned int shift = 0; shift < 32; shift += 8) {
      file.put(static_cast<char>(word >> shift));
    }
  }
  file.close();
  StartWriteBack(destination);
}

}  // namespace cudafilters::io
