#pragma once

#include <cstddef>

#include "core/image/image_view.h"
#include "core/memory/buffer.h"

namespace cudafilters {

/// Where the executor's buffers lie.
inline Location LocationOf(const Executor& executor) {
  return executor.backend() == Backend::Cuda ? Location::Device : Location::Host;
}

/// A caller's image, checked and made readable by the executor's kernels. It is uploaded, in its stored type, only if
/// it must be; otherwise the caller's memory is used and has to outlive this object.
class ResidentImage {
 public:
  /// `role` opens error messages, as in "The fixed image".
  ResidentImage(const Executor& executor, const ImageView& view, const std::string& role);

  const Pixels& pixels() const { return pixels_; }
  const Geometry& geometry() const { return geometry_; }
  const std::string& subject() const { return subject_; }

 private:
  Pixels pixels_;
  Geometry geometry_;
  std::string subject_;
  Buffer<std::byte> uploaded_;
};

/// A caller's output image, checked and made writable by the executor's kernels.
class ResidentOutput {
 public:
  ResidentOutput(const Executor& executor, const MutableImageView& view, const std::string& role);

  const MutablePixels& pixels() const { return pixels_; }
  const Geometry& geometry() const { return view_.geometry; }
  /// Waits for the kernels, and leaves what they wrote in the caller's memory.
  void Deliver() const;

 private:
  const Executor& executor_;
  MutableImageView view_;
  MutablePixels pixels_;
  Buffer<std::byte> staged_;
};

}  // namespace cudafilters
