#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/base/portability.h"

namespace cudafilters {

enum class PixelType { UInt8, Int8, UInt16, Int16, UInt32, Int32, UInt64, Int64, Float32, Float64 };

template <class T>
constexpr PixelType PixelTypeOf() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "Pixels must be integers, float or double.");
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? PixelType::Float32 : PixelType::Float64;
  } else {
    constexpr int kLog2Size = (sizeof(T) > 1 ? 1 : 0) + (sizeof(T) > 2 ? 1 : 0) + (sizeof(T) > 4 ? 1 : 0);
    return static_cast<PixelType>(2 * kLog2Size + (std::is_signed_v<T> ? 1 : 0));
  }
}

/// Calls `visit` with a zero of the C++ type that `type` stands for.
#if defined(__CUDACC__)
#pragma nv_exec_check_disable
#endif
template <class Visit>
CUDAFILTERS_HD auto VisitPixelType(PixelType type, const Visit& visit) {
  switch (type) {
    case PixelType::UInt8:
      return visit(std::uint8_t{});
    case PixelType::Int8:
      return visit(std::int8_t{});
    case PixelType::UInt16:
      return visit(std::uint16_t{});
    case PixelType::Int16:
      return visit(std::int16_t{});
    case PixelType::UInt32:
      return visit(std::uint32_t{});
    case PixelType::Int32:
      return visit(std::int32_t{});
    case PixelType::UInt64:
      return visit(std::uint64_t{});
    case PixelType::Int64:
      return visit(std::int64_t{});
    case PixelType::Float32:
      return visit(float{});
    default:
      return visit(double{});
  }
}

inline std::size_t SizeOf(PixelType type) {
  return VisitPixelType(type, [](auto zero) { return sizeof(zero); });
}

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

/// Converts to a pixel. An integer is rounded, halves upwards, and clamped to its type; NaN becomes 0.
template <class T>
CUDAFILTERS_HD T ToPixel(double value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else {
    constexpr T kLowest = std::numeric_limits<T>::lowest();
    constexpr T kHighest = std::numeric_limits<T>::max();
    if (value >= static_cast<double>(kHighest)) {
      return kHighest;
    }
    if (value > static_cast<double>(kLowest)) {
      return static_cast<T>(std::floor(value + 0.5));
    }
    return std::isnan(value) ? T{0} : kLowest;
  }
}

/// Whether a pixel of `type` can stand for `value`: exactly if an integer, to its precision otherwise.
inline bool Holds(PixelType type, double value) {
  return VisitPixelType(type, [&](auto zero) {
    using T = decltype(zero);
    return std::is_floating_point_v<T> ? !std::isfinite(value) || std::isfinite(ToPixel<T>(value))
                                       : static_cast<double>(ToPixel<T>(value)) == value;
  });
}

/// Whether a mask's value lets a voxel count. Masks are stored with 0 outside, or with NaN.
CUDAFILTERS_HD bool IsInMask(double value) {
  return std::abs(value) > 0;
}

}  // namespace cudafilters
