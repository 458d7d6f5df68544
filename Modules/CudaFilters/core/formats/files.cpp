#include "core/formats/files.h"

#include <cerrno>
#include <fstream>
#include <random>

#include "core/base/names.h"

namespace cudafilters::formats {

namespace fs = std::filesystem;

std::string FullExtension(const std::string& path) {
  const fs::path name = LowerCase(path);
  return (name.extension() == ".gz" ? name.stem().extension().string() : "") + name.extension().string();
}

std::string WithExtension(const std::string& path, const std::string& extension) {
  return path.substr(0, path.size() - FullExtension(path).size()) + extension;
}

std::string WithLowerCaseExtension(const std::string& path) {
  return WithExtension(path, FullExtension(path));
}

void RequireReadable(const std::string& path, const std::string& subject) {
  std::error_code error;
  if (!fs::exists(path, error) && !error) {
    throw InputError(subject + " does not exist; check the path.");
  }
  if (!std::ifstream(path)) {
    throw InputError(subject + " cannot be opened; check its permissions.");
  }
}

void RequireWithinLimit(double values, const std::string& subject) {
  if (values > kMostValues) {
    throw InputError(Concat(subject, " claims ", values, " values, above the limit of ", kMostValues,
                            "; crop or shrink it, or check its header."));
  }
}

void RequireRoom(double claimed, double room) {
  if (!(claimed <= room)) {
    throw Damage("its header claims more than the file holds");
  }
}

std::string FileBytes(const std::string& path, std::uint64_t offset, std::uint64_t count) {
  const std::uint64_t size = fs::file_size(path);
  std::string bytes(offset < size ? std::min(count, size - offset) : 0, '\0');
  if (!bytes.empty() && !std::ifstream(path, std::ios::binary)
                             .seekg(static_cast<std::streamoff>(offset))
                             .read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) {
    throw std::runtime_error("'" + path + "' cannot be read");
  }
  return bytes;
}

Unpacked::Unpacked(const std::string& path, const Decoders& decoders)
    : packed_(FileBytes(path, 0, 3) == "\x1F\x8B\x08" &&
              (path.back() == 'z' || path.back() == 'Z' || FullExtension(path) == ".nii")),
      room_(static_cast<double>(fs::file_size(path)) * (packed_ ? kMostDeflation : 1)) {
  if (packed_) {
    source_ = decoders.OpenGzip(path);
    return;
  }
  source_ = [file = std::make_shared<std::ifstream>(path, std::ios::binary)](std::byte* bytes, std::size_t count) {
    file->read(reinterpret_cast<char*>(bytes), static_cast<std::streamsize>(count));
    return static_cast<std::size_t>(file->gcount());
  };
}

std::string Unpacked::Take(std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(source_(reinterpret_cast<std::byte*>(bytes.data()), count));
  position_ += bytes.size();
  return bytes;
}

void Unpacked::Read(std::byte* bytes, std::size_t count) {
  if (source_(bytes, count) != count) {
    throw Damage();
  }
  position_ += count;
}

void Unpacked::SkipTo(std::uint64_t offset) {
  while (position_ < offset) {
    if (Take(std::min<std::uint64_t>(offset - position_, 1U << 20U)).empty()) {
      throw Damage();
    }
  }
}

void Unpacked::Finish() {
  while (packed_ && !Take(1U << 16U).empty()) {
  }
}

void ToNativeOrder(void* values, std::size_t bytes, std::size_t width, bool bigEndian) {
  if (bigEndian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) && width > 1) {
    char* const first = static_cast<char*>(values);
    for (std::size_t at = 0; at + width <= bytes; at += width) {
      std::reverse(first + at, first + at + width);
    }
  }
}

void WriteBytes(const std::string& path, std::initializer_list<std::string_view> parts) {
  std::ofstream file(path, std::ios::binary);
  for (const std::string_view part : parts) {
    file.write(part.data(), static_cast<std::streamsize>(part.size()));
  }
  file.close();
  if (!file) {
    throw std::system_error(errno, std::generic_category());
  }
}

ScratchFolder::ScratchFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  while (!error &&
         !fs::create_directory(path_ = parent / Concat("cudafilters-", std::hex, std::random_device()()), error)) {
  }
  if (error) {
    throw Error("No temporary folder can be made (" + error.message() + "); set TMPDIR to one that can be written.");
  }
  fs::permissions(path_, fs::perms::owner_all);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace cudafilters::formats
