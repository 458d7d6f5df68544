#pragma once

#include "core/formats/decoders.h"

namespace cudafilters::io {

/// With the ITK, zlib and ISA-L that are linked.
class ItkDecoders final : public formats::Decoders {
 public:
  std::string FormatOf(const std::string& path) const override;
  formats::ItkHeader ReadHeader(const std::string& path, const std::string& format) const override;
  void ReadVoxels(const std::string& path, const std::string& format, formats::Image& image) const override;
  formats::ByteSource OpenGzip(const std::string& path) const override;
  std::string Inflate(std::string_view deflated) const override;
};

}  // namespace cudafilters::io
