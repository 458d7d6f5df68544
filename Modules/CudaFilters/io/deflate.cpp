#include "io/deflate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <cstring>
#include <fstream>

#include "core/base/error.h"
#include "core/formats/files.h"

namespace cudafilters::io {
namespace {

class GzipReader {
 public:
  explicit GzipReader(const std::string& path) : file_(path, std::ios::binary) {
    if (!file_) {
      throw std::runtime_error("'" + path + "' cannot be opened");
    }
    isal_inflate_init(&state_);
    state_.next_in = input_.data();
    ended_ = !StartMember();
  }

  std::size_t Read(std::byte* bytes, std::size_t count) {
    std::size_t done = 0;
    while (done < count && !ended_) {
      const bool starved = state_.avail_in == 0 && !Refill();
      const auto room = static_cast<std::uint32_t>(std::min<std::size_t>(count - done, 1U << 30U));
      state_.next_out = reinterpret_cast<std::uint8_t*>(bytes + done);
      state_.avail_out = room;
      if (isal_inflate(&state_) != ISAL_DECOMP_OK) {
        throw formats::Damage("its compressed data is corrupt");
      }
      done += room - state_.avail_out;
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        ended_ = !StartMember();
      } else if (starved && state_.avail_out == room) {
        throw formats::Damage();
      }
    }
    return done;
  }

 private:
  // Returns whether the file had more.
  bool Refill() {
    std::memmove(input_.data(), state_.next_in, state_.avail_in);
    file_.read(reinterpret_cast<char*>(input_.data()) + state_.avail_in,
               static_cast<std::streamsize>(input_.size() - state_.avail_in));
    state_.next_in = input_.data();
    state_.avail_in += static_cast<std::uint32_t>(file_.gcount());
    return file_.gcount() > 0;
  }

  bool StartMember() {
    if (state_.avail_in < input_.size() / 2) {  // ISA-L is given each header in one piece.
      Refill();
    }
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP;
    return state_.avail_in >= 2 && state_.next_in[0] == 0x1F && state_.next_in[1] == 0x8B;
  }

  std::ifstream file_;
  std::vector<std::uint8_t> input_ = std::vector<std::uint8_t>(1U << 18U);
  inflate_state state_{};
  bool ended_ = false;
};

}  // namespace

std::string Deflate(std::string_view plain, Framing framing) {
  // Kept, since new pages for each block would cost as much as packing it.
  thread_local std::vector<std::uint8_t> tables(ISAL_DEF_LVL2_DEFAULT);
  thread_local std::vector<std::uint8_t> packed;
  packed.resize(std::max(packed.size(), plain.size() + plain.size() / 8 + 1024));
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_init(stream.get());
  stream->level = 2;
  stream->level_buf = tables.data();
  stream->level_buf_size = static_cast<std::uint32_t>(tables.size());
  stream->gzip_flag = framing == Framing::Zlib ? IGZIP_ZLIB : IGZIP_DEFLATE;
  stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(plain.data()));
  stream->next_out = packed.data();
  stream->avail_out = static_cast<std::uint32_t>(packed.size());
  const auto feed = [&](std::size_t bytes, bool last) {
    stream->avail_in = static_cast<std::uint32_t>(bytes);
    stream->end_of_stream = last ? 1 : 0;
    stream->flush = last ? NO_FLUSH : SYNC_FLUSH;
    if (isal_deflate(stream.get()) != COMP_OK || stream->avail_in != 0 || stream->avail_out == 0) {
      throw std::runtime_error("ISA-L could not compress");
    }
  };
  // On a stream's first byte, ISA-L's fast loop hashes the stream's address, which would make files differ by chance.
  // A byte that comes alone does not reach that loop.
  const std::size_t opening = plain.size() > 1 ? 1 : 0;
  if (opening > 0) {
    feed(opening, false);
  }
  feed(plain.size() - opening, framing != Framing::InnerBlock);
  return {reinterpret_cast<const char*>(packed.data()), stream->total_out};
}

std::uint32_t Crc32(std::string_view bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

formats::ByteSource Gunzip(const std::string& path) {
  return [reader = std::make_shared<GzipReader>(path)](std::byte* bytes, std::size_t count) {
    return reader->Read(bytes, count);
  };
}

}  // namespace cudafilters::io
