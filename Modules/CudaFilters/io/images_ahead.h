#pragma once

#include <deque>
#include <future>

#include "io/image_reader.h"

namespace cudafilters::io {

/// `ReadImage` for several files, of which the next few are read on other threads. Until the last has been taken, the
/// caller may use ITK's writers but not its readers.
class ImagesAhead {
 public:
  explicit ImagesAhead(std::vector<ImageSource> sources) : sources_(std::move(sources)) {}

  /// Once for each source. Its notes and its errors come now, on this thread.
  Image Next();

 private:
  std::vector<ImageSource> sources_;
  std::size_t started_ = 0;
  std::deque<std::future<Image>> reading_;
};

}  // namespace cudafilters::io
