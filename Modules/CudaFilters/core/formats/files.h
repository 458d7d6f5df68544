#pragma once

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "core/formats/decoders.h"

// Names, bytes and bounds of files. `subject` opens error messages.

namespace cudafilters::formats {

/// The most bytes that one byte of gzip or zlib data expands to.
constexpr double kMostDeflation = 1032;

/// Proof that a file is truncated or damaged. `what()` is a clause.
class Damage : public std::runtime_error {
 public:
  explicit Damage(const std::string& clause = "it ends too soon") : std::runtime_error(clause) {}
};

/// The extension in lower case. That of a compressed file has two parts, as in ".nii.gz".
std::string FullExtension(const std::string& path);

/// `path` with another `FullExtension`.
std::string WithExtension(const std::string& path, const std::string& extension);

/// `path` with its `FullExtension`. Most of ITK's formats know no other spelling.
std::string WithLowerCaseExtension(const std::string& path);

/// Throws `InputError` unless `path` exists and may be read.
void RequireReadable(const std::string& path, const std::string& subject);

/// Throws `InputError` if a header claims more values than an image may have.
void RequireWithinLimit(double values, const std::string& subject);

/// Throws `Damage` if a header claims more bytes than its file has room for.
void RequireRoom(double claimed, double room);

/// Up to `count` bytes from `offset` on.
std::string FileBytes(const std::string& path, std::uint64_t offset = 0, std::uint64_t count = UINT64_MAX);

/// A file from its first byte on, unpacked if it is in gzip.
class Unpacked {
 public:
  Unpacked(const std::string& path, const Decoders& decoders);

  /// The most bytes that it can hold.
  double Room() const { return room_; }
  /// Up to `count` bytes.
  std::string Take(std::size_t count);
  /// These throw `Damage` if the file is too short.
  void Read(std::byte* bytes, std::size_t count);
  void SkipTo(std::uint64_t offset);
  /// Verifies the checksum, if there is one.
  void Finish();

 private:
  ByteSource source_;
  bool packed_;
  double room_;
  std::uint64_t position_ = 0;
};

/// Reverses each value of `width` bytes, unless `bigEndian` is this machine's order.
void ToNativeOrder(void* values, std::size_t bytes, std::size_t width, bool bigEndian);

/// Throws `Damage` if the value lies past the end.
template <class T>
T ValueAt(std::string_view bytes, std::size_t offset, bool bigEndian = false) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) {
    throw Damage();
  }
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  ToNativeOrder(&value, sizeof(T), sizeof(T), bigEndian);
  return value;
}

template <class T>
std::string LittleEndian(T value) {
  ToNativeOrder(&value, sizeof(T), sizeof(T), false);
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

/// Throws `std::system_error` unless all of it is written.
void WriteBytes(const std::string& path, std::initializer_list<std::string_view> parts);

/// A new folder that only this user can enter, and that is removed with its files.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string operator/(const std::string& name) const { return (path_ / name).string(); }

 private:
  std::filesystem::path path_;
};

}  // namespace cudafilters::formats
