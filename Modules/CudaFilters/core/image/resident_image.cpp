#include "core/image/resident_image.h"

#include "core/base/launch.h"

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
      static_cast<T*>(to.data)[Offset(index, to.strides)] =
          static_cast<const T*>(from.data)[Offset(index, from.strides)];
    });
  });
}

}  // namespace

ResidentImage::ResidentImage(const Executor& executor, const ImageView& view, const std::string& role)
    : pixels_(view.pixels), geometry_(view.geometry), subject_(Describe(role, view)) {
  if (!NeedsTransfer(executor, view, subject_)) {
    return;
  }
  uploaded_ = Buffer<std::byte>(executor, geometry_.Voxels() * SizeOf(pixels_.type));
  pixels_ = {uploaded_.data(), pixels_.type, DenseStrides(geometry_.size)};
  if (view.pixels.strides == pixels_.strides) {
    uploaded_.CopyFrom(static_cast<const std::byte*>(view.pixels.data));
  } else {
    Buffer<std::byte> packed(executor.host(), uploaded_.size());
    CopyOnHost(executor.host(), geometry_.size, view.pixels, {packed.data(), pixels_.type, pixels_.strides});
    uploaded_.CopyFrom(packed.data());
  }
}

ResidentOutput::ResidentOutput(const Executor& executor, const MutableImageView& view, const std::string& role)
    : executor_(executor), view_(view), pixels_(view.pixels) {
  if (NeedsTransfer(executor, view, Describe(role, view))) {
    staged_ = Buffer<std::byte>(executor, view.geometry.Voxels() * SizeOf(pixels_.type));
    pixels_ = {staged_.data(), pixels_.type, DenseStrides(view.geometry.size)};
  }
}

void ResidentOutput::Deliver() const {
  if (staged_.size() == 0) {
    executor_.Wait();
  } else if (view_.pixels.strides == pixels_.strides) {
    staged_.CopyTo(static_cast<std::byte*>(view_.pixels.data));
  } else {
    Buffer<std::byte> packed(executor_.host(), staged_.size());
    staged_.CopyTo(packed.data());
    CopyOnHost(executor_.host(), view_.geometry.size, {packed.data(), pixels_.type, pixels_.strides}, view_.pixels);
  }
}

}  // namespace cudafilters
