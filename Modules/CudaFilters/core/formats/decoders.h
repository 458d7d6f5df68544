#pragma once

#include <functional>
#include <string_view>

#include "core/formats/image.h"

namespace cudafilters::formats {

/// Fills up to `count` bytes, and returns how many. Fewer mean the end.
using ByteSource = std::function<std::size_t(std::byte* bytes, std::size_t count)>;

/// A header as ITK's reader gives it, with an entry for each of the file's axes.
struct ItkHeader {
  std::vector<std::int64_t> size;
  std::vector<double> spacing;
  std::vector<double> origin;
  std::vector<double> direction;  ///< Row by row.
  PixelType type = PixelType::UInt8;
  int components = 1;
  PixelKind kind = PixelKind::Scalar;
  Fields fields;
};

/// The libraries that a front end lends to core: zlib, and ITK's readers. They decode, and decide nothing. A `format`
/// is the name of such a reader without its ending, as "Nrrd" is of NrrdImageIO. A failure is a `std::runtime_error`
/// with a clause.
class Decoders {
 public:
  virtual ~Decoders() = default;

  /// The format of the reader that takes this file, or nothing.
  virtual std::string FormatOf(const std::string& path) const = 0;
  virtual ItkHeader ReadHeader(const std::string& path, const std::string& format) const = 0;
  /// `image` has the type and the number of values that `ReadHeader` gave.
  virtual void ReadVoxels(const std::string& path, const std::string& format, Image& image) const = 0;

  /// The source throws `Damage` if the stream is cut short or, at its end, fails its checksum.
  virtual ByteSource OpenGzip(const std::string& path) const = 0;
  /// Of a bare deflate stream. Throws `Damage`.
  virtual std::string Inflate(std::string_view deflated) const = 0;
};

}  // namespace cudafilters::formats
