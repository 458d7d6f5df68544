#pragma once

#include "core/formats/dicom_tags.h"
#include "core/formats/files.h"

// The syntax of DICOM files (PS3.5, chapter 7).

namespace cudafilters::formats::dicom {

/// Elements by their tags. An accessor gives nothing, or its default, for one that is absent.
class DataSet {
 public:
  struct Element {
    std::string bytes;
    std::vector<DataSet> items;
  };

  std::string_view Bytes(std::uint32_t tag) const;
  /// Without its padding and control characters.
  std::string Text(std::uint32_t tag) const;
  /// Of an element that spells them out.
  std::vector<double> Numbers(std::uint32_t tag) const;
  double Number(std::uint32_t tag, double otherwise) const;
  /// Of an element that stores them as `T`.
  template <class T>
  std::vector<double> Values(std::uint32_t tag) const {
    const std::string_view bytes = Bytes(tag);
    std::vector<double> values;
    for (std::size_t at = 0; at + sizeof(T) <= bytes.size(); at += sizeof(T)) {
      values.push_back(ValueAt<T>(bytes, at, bigEndian));
    }
    return values;
  }
  int Short(std::uint32_t tag, int otherwise = 0) const;
  const std::vector<DataSet>& Items(std::uint32_t tag) const;
  /// The first of them, or an empty set.
  const DataSet& Item(std::uint32_t tag) const;

  std::map<std::uint32_t, Element> elements;
  bool bigEndian = false;
};

/// A file up to its pixels, and where those lie.
struct Parsed {
  DataSet data;
  std::string syntax;
  std::uint32_t pixelTag = 0;  ///< 0 if there are no pixels.
  bool pixelsAreWords = false;
  std::uint64_t pixelOffset = 0;
  std::uint64_t pixelBytes = 0;
  std::int64_t fragments = 0;  ///< The items of compressed pixels, with their table of offsets.
  std::string inflated;        ///< All after the meta header of a deflated file, within which the pixels then lie.
};

/// Throws `Damage` if the file ends inside an element, and `InputError` if it is not DICOM.
Parsed Parse(const std::string& path, const Decoders& decoders);

}  // namespace cudafilters::formats::dicom

namespace cudafilters::formats {

/// Whether `path` is a file that opens as DICOM does, with or without the preamble.
bool IsDicom(const std::string& path);

}  // namespace cudafilters::formats
