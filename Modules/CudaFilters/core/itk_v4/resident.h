#pragma once

#include <list>

#include "core/image/resident_image.h"
#include "core/itk_v4/lookup.h"
#include "core/metrics/image_metric.h"
#include "core/resampling/resident_chain.h"

// Brings a metric's inputs onto the back end, and remembers what is there.

namespace cudafilters::metrics {

// As messages name them.
constexpr std::array<const char*, 2> kImageRoles{"The fixed image", "The moving image"};
constexpr std::array<const char*, 2> kMaskRoles{"The fixed mask", "The moving mask"};

inline Values ValuesOf(const Pixels& pixels) {
  return {pixels.data, pixels.type == PixelType::Float32};
}

/// Keeps a buffer that has the size already. Its contents are then the old ones.
template <class T>
void Resize(const Executor& executor, Buffer<T>& buffer, std::size_t size) {
  if (buffer.size() != size) {
    buffer = {};
    buffer = Buffer<T>(executor, size);
  }
}

Grid GridOf(const Geometry& geometry, const std::optional<Mat3>& physicalToIndex);

Points PointsOf(const Geometry& domain);
/// `count` dense points, which the list's folding into rows leaves in their order.
Points PointsOf(const Geometry& domain, Pixels list, std::int64_t count);

/// The points on their way through `chain`.
Points Through(const ResidentChain& chain, Points points);

/// The numbers on which a cached result depends.
class Signature {
 public:
  Signature& operator<<(double number);
  Signature& operator<<(const Affine& map);
  Signature& operator<<(const Geometry& geometry);
  /// A field has no version, so a signature with one equals no other.
  Signature& operator<<(const TransformChain& chain);

  bool operator==(const Signature& other) const { return numbers_ == other.numbers_; }
  bool operator!=(const Signature& other) const { return !(*this == other); }

 private:
  std::vector<double> numbers_;
};

struct Upload {
  Upload(const Executor& executor, const MetricImage& source, const std::string& role, double number);

  const void* data;
  std::uint64_t version;
  double serial;  ///< Different for each upload.
  ResidentImage image;
  Grid grid;
  Buffer<float> gradient;  ///< Made when it is first needed.
  IntensityRange range;
  Signature rangeSignature;
};

/// The uploads of the latest call. They go by memory and not by role, so an image in two roles is held once.
class Uploads {
 public:
  explicit Uploads(const Executor& executor) : executor_(executor) {}

  /// Drops whatever `inputs` does not name.
  void Begin(const MetricInputs& inputs);
  void Clear() { uploads_.clear(); }
  Upload& Of(const MetricImage& source, const std::string& role);
  /// Also adds what the mask depends on to `signature`.
  Mask Of(const std::optional<MetricMask>& mask, const std::string& role, Signature& signature);

 private:
  const Executor& executor_;
  std::list<Upload> uploads_;
  double count_ = 0;
};

}  // namespace cudafilters::metrics
