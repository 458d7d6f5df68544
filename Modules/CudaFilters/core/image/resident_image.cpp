#include "core/image/resident_image.h"

#include "core/base/launch.h"
#include "core/image/dense.h"

namespace cudafilters {
namespace {

// Checks a view, and says whether its pixels have to cross the bus.
template <class Data>
bool NeedsTransfer(const Executor& executor, const BasicImageView<Data>& view, const std::string& subject) {
  Validate(view.geometry, subject);
  if (view.pixels.data == nullptr) {
    throw InputError(subject + " has no pixel buffer; allocate it first.");
  }
  if (view.location == Location::Device && executor.backend() == Backend::Host) {
    throw InputError(subject + " is in GPU memory, which the host back end cannot reach; choose the cuda back end.");
  }
  return view.location == Location::Host && executor.backend() == Backend::Cuda;
}

void CopyOnHost(const Host& host, const Index3& size, const Pixels& from, const MutablePixels& to) {
  VisitPixelType(from.type, [&](auto zero) {
    using T = decltype(zero);
    ForEachVoxel(host, size, [=](const Index3& index) {
      for (int component = 0; component < from.components; ++component) {
        static_cast<T*>(to.data)[Offset(index, to.strides) + component] =
            static_cast<const T*>(from.data)[Offset(index, from.strides) + component];
      }
    });
  });
}

}  // namespace

ResidentImage::ResidentImage(const Executor& executor, const ImageView& view, const std::string& role)
    : pixels_(view.pixels), geometry_(view.geometry), subject_(Describe(role, view)) {
  if (!NeedsTransfer(executor, view, subject_)) {
    return;
  }
  uploaded_ = Buffer<std::byte>(executor, DenseBytes(view));
  pixels_ = DenseAt<const void>(uploaded_.data(), view);
  if (IsDense(view)) {
    uploaded_.CopyFrom(static_cast<const std::byte*>(view.pixels.data));
  } else {
    Buffer<std::byte> packed(executor.host(), uploaded_.size());
    CopyOnHost(executor.host(), geometry_.size, view.pixels, DenseAt<void>(packed.data(), view));
    uploaded_.CopyFrom(packed.data());
  }
}

ResidentOutput::ResidentOutput(const Executor& executor, const MutableImageView& view, const std::string& role)
    : executor_(executor), view_(view), pixels_(view.pixels) {
  const bool staged = NeedsTransfer(executor, view, Describe(role, view));
  if (view.location == Location::Host && IsDense(view)) {
    AdviseHugePages(view.pixels.data, DenseBytes(view));
  }
  if (staged) {
    staged_ = Buffer<std::byte>(executor, DenseBytes(view));
    pixels_ = DenseAt<void>(staged_.data(), view);
  }
}

void ResidentOutput::Deliver() const {
  if (staged_.size() == 0) {
    executor_.Wait();
  } else if (IsDense(view_)) {
    staged_.CopyTo(static_cast<std::byte*>(view_.pixels.data));
  } else {
    Buffer<std::byte> packed(executor_.host(), staged_.size());
    staged_.CopyTo(packed.data());
    CopyOnHost(executor_.host(), view_.geometry.size, DenseAt<const void>(packed.data(), view_), view_.pixels);
  }
}

}  // namespace cudafilters
