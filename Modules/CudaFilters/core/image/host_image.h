#pragma once

#include "core/base/context.h"
#include "core/image/image_view.h"
#include "core/memory/buffer.h"

namespace cudafilters {

inline ImageView ReadOnly(const MutableImageView& view) {
  const MutablePixels& pixels = view.pixels;
  return {{pixels.data, pixels.type, pixels.strides, pixels.components}, view.geometry, view.location, view.name};
}

/// A caller's image where the host can read it. It is copied only from the device, with any gaps between its voxels.
class HostImage {
 public:
  HostImage(const ImageView& view, Context context) : view_(view) {
    if (view.location == Location::Host) {
      return;
    }
    const auto each = static_cast<std::int64_t>(SizeOf(view.pixels.type));
    std::int64_t first = 0;
    std::int64_t end = view.pixels.components * each;
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t span = (view.geometry.size[axis] - 1) * view.pixels.strides[axis] * each;
      (span < 0 ? first : end) += span;
    }
    context.backend = Backend::Cuda;
    const Executor executor(context);
    copy_ = {executor.host(), static_cast<std::size_t>(end - first)};
    executor.Dispatch([&](const auto& on) {
      CopyOut(on, copy_.data(), static_cast<const std::byte*>(view.pixels.data) + first, copy_.size());
    });
    view_.pixels.data = copy_.data() - first;
    view_.location = Location::Host;
  }

  const ImageView& view() const { return view_; }

 private:
  ImageView view_;
  Buffer<std::byte> copy_;
};

}  // namespace cudafilters
