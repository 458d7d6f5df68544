#include "plugin/zlib_codec.h"

#include <zlib.h>

namespace cudafilters::plugin {
namespace {

template <int Strategy>
std::string Deflate(std::string_view plain, io::Framing framing) {
  z_stream stream{};
  std::string packed(plain.size() + plain.size() / 4 + 64, 0);
  const int windowBits = framing == io::Framing::Zlib ? MAX_WBITS : -MAX_WBITS;
  if (deflateInit2(&stream, 1, Z_DEFLATED, windowBits, MAX_MEM_LEVEL, Strategy) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(plain.data()));
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, framing == io::Framing::InnerBlock ? Z_SYNC_FLUSH : Z_FINISH);
  deflateEnd(&stream);
  return packed.substr(0, stream.total_out);
}

std::uint32_t Crc32(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

// A field repeats nothing but its zeros, and looking only for runs is three times as fast.
io::Codec ZlibCodec(bool forField) {
  return {forField ? Deflate<Z_RLE> : Deflate<Z_DEFAULT_STRATEGY>, Crc32};
}

}  // namespace cudafilters::plugin
