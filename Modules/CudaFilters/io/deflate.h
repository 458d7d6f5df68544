#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/formats/decoders.h"

// Deflate by ISA-L, which compresses several times as fast as zlib's first level, and about as well.

namespace cudafilters::io {

enum class Framing {
  Zlib,        ///< A whole stream, with its header and checksum.
  InnerBlock,  ///< Bare. It ends on a whole byte and refers to nothing before it, so blocks can simply be joined.
  LastBlock
};

/// For up to 2 GiB. The same bytes give the same result, on one machine.
std::string Deflate(std::string_view plain, Framing framing);

std::uint32_t Crc32(std::string_view bytes);

/// Those two, or another library's.
struct Codec {
  std::string (*deflate)(std::string_view plain, Framing framing);
  std::uint32_t (*checksum)(std::string_view bytes);
};
inline constexpr Codec kIsal{Deflate, Crc32};

/// The contents of a gzip file's members, as `Decoders::OpenGzip` gives them. Other bytes after them are passed over.
formats::ByteSource Gunzip(const std::string& path);

}  // namespace cudafilters::io
