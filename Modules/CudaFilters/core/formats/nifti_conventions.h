#pragma once

#include "core/formats/fields.h"
#include "core/formats/files.h"
#include "core/formats/text.h"

// What the reader and the writer of NIfTI share.

namespace cudafilters::formats {

constexpr int kMatrixIntent = 1004;
constexpr int kDisplacementIntent = 1006;
constexpr int kVectorIntent = 1007;
constexpr int kRgbIntent = 2003;
constexpr int kRgbaIntent = 2004;

/// A datatype. The components of a colour or a complex number lie side by side.
struct NiftiType {
  int code;
  PixelType type;
  int components = 1;
  PixelKind kind = PixelKind::Scalar;
};

constexpr std::array<NiftiType, 14> kNiftiTypes{{{2, PixelType::UInt8},
                                                 {4, PixelType::Int16},
                                                 {8, PixelType::Int32},
                                                 {16, PixelType::Float32},
                                                 {64, PixelType::Float64},
                                                 {256, PixelType::Int8},
                                                 {512, PixelType::UInt16},
                                                 {768, PixelType::UInt32},
                                                 {1024, PixelType::Int64},
                                                 {1280, PixelType::UInt64},
                                                 {32, PixelType::Float32, 2, PixelKind::Complex},
                                                 {1792, PixelType::Float64, 2, PixelKind::Complex},
                                                 {128, PixelType::UInt8, 3, PixelKind::Colour},
                                                 {2304, PixelType::UInt8, 4, PixelKind::Colour}}};

inline bool IsSingleFileName(const std::string& path) {
  return StartsWith(FullExtension(path), ".nii");
}

inline std::string UpperCase(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::toupper(c); });
  return text;
}

inline bool HasComponents(double intent) {
  return (intent >= kMatrixIntent && intent <= kVectorIntent) || intent == kRgbIntent || intent == kRgbaIntent;
}

/// NIfTI stores the lower triangle of a tensor by rows, and we the upper.
inline std::size_t StoredComponent(const Layout& layout, std::size_t component) {
  const bool swapped = layout.kind == PixelKind::Tensor && layout.components == 6 && (component == 2 || component == 3);
  return swapped ? 5 - component : component;
}

}  // namespace cudafilters::formats
