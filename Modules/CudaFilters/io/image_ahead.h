#pragma once

#include <future>

#include "io/image_reader.h"

namespace cudafilters::io {

/// `ReadImage`, begun on another thread where that is safe: ITK's readers are not, so only for a NIfTI file.
class ImageAhead {
 public:
  explicit ImageAhead(const ImageSource& source);
  /// Once. Its notes and its errors come now, on this thread.
  Image Take();

 private:
  std::future<Image> image_;
};

}  // namespace cudafilters::io
