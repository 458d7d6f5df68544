#pragma once

#include "core/formats/dicom_file.h"

namespace cudafilters::formats::dicom {

/// How a file stores its pixels (PS3.3, C.7.6.3).
class Storage {
 public:
  /// Throws `InputError` if the file has no room for what it claims, or stores it in a way that is not read.
  Storage(const File& file, const std::string& subject);

  /// Reads the pixels of all frames, and decodes them if they are compressed.
  void Load(const Decoders& decoders);
  /// The values of a loaded frame before its slope and intercept: grey that rises with brightness, or RGB.
  void Unpack(std::int64_t frame, std::vector<double>& values) const;

  Index3 size{};  ///< Of a frame.
  std::int64_t frames = 1;
  int components = 1;  ///< That `Unpack` gives for a pixel.
  PixelType type{};    ///< One that holds its values, which lie between these two.
  double lowest = 0;
  double highest = 0;

 private:
  struct Table {
    double first;
    std::vector<double> entries;
  };

  void RequireRoomForPixels(const std::string& subject) const;
  void AddTable(const DataSet& data, std::uint32_t descriptor, std::uint32_t entries, const std::string& subject);
  void DecodeRunLengths();
  void Decode(const Decoders& decoders);
  bool IsHalved() const;
  std::size_t ValuesInFrame() const;

  const File& file_;
  std::string photometric_;
  int samples_;
  int bitsStored_ = 0;
  int shift_ = 0;
  bool planar_;
  PixelType stored_{};
  std::vector<Table> tables_;  ///< A palette's three, or the one of a modality.
  std::string bytes_;
};

}  // namespace cudafilters::formats::dicom
