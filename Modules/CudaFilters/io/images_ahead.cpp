#include "io/images_ahead.h"

#include "core/base/context.h"
#include "core/formats/dicom_file.h"
#include "core/formats/files.h"
#include "io/writers_lock.h"

namespace cudafilters::io {
namespace {

// Some of ITK's readers share global state with each other and with its writers. NIfTI is read without ITK.
Image ReadInTurn(const ImageSource& source) {
  const std::string extension = formats::FullExtension(source.path);
  std::error_code error;
  const bool apart = (extension == ".nii" || extension == ".nii.gz") &&
                     std::filesystem::is_regular_file(source.path, error) && !formats::IsDicom(source.path);
  const auto turn = apart ? std::unique_lock<std::mutex>() : LockWriters();
  return ReadImage(source);
}

}  // namespace

Image ImagesAhead::Next() {
  constexpr std::size_t kMostAhead = 4;  // Inflating an image takes longer than a linear registration on a GPU.
  const std::launch policy = ResolveThreads(0) > 1 ? std::launch::async : std::launch::deferred;
  for (; started_ < sources_.size() && reading_.size() <= kMostAhead; ++started_) {
    reading_.push_back(std::async(policy, ReadInTurn, sources_[started_]));
  }
  std::future<Image> first = std::move(reading_.front());
  reading_.pop_front();
  Image image = first.get();
  ReadingNotes::Gather(image.notes);
  return image;
}

}  // namespace cudafilters::io
