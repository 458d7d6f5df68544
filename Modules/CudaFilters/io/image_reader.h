#pragma once

#include <optional>

#include "core/formats/reading.h"
#include "io/image.h"

namespace cudafilters::io {

struct ImageSource {
  std::string path;                      ///< An image file, or a DICOM folder: see `AsDicomFolder`.
  std::string role = "The image";        ///< Opens error messages.
  std::optional<std::int64_t> volume{};  ///< Which volume of a series, or which component, counted from 0.
  std::string volumeOption{};            ///< The option that sets `volume`, if there is one.
  bool keepsColour = false;              ///< Whether `volume` never chooses a channel of a single colour image.
};

/// Gathers the notes of the images that this thread reads while it lives, each once.
class ReadingNotes {
 public:
  ReadingNotes();
  ~ReadingNotes();
  ReadingNotes(const ReadingNotes&) = delete;
  ReadingNotes& operator=(const ReadingNotes&) = delete;

  /// Adds to this thread's innermost, if it has one.
  static void Gather(const std::vector<std::string>& notes);

  std::vector<std::string> sentences;

 private:
  ReadingNotes* outer_;
};

/// Whether `path` names a DICOM folder, or a file in one of the formats of images.
bool NamesImage(const std::string& path);

/// Reads all of a file, in its stored pixel type, with every volume and component. Throws `InputError`.
Image ReadWholeImage(const std::string& path, const std::string& role = "The image");

/// Where that image lies, for the most part from its header alone.
formats::ImageSpace ReadSpace(const std::string& path, const std::string& role);

/// Throws `InputError`, with the name of the object, if `path` is a DICOM file that is neither an image nor a dose.
void RefuseOtherDicomObject(const std::string& path, const std::string& subject);

/// A sentence if `path`, to which `image` was written, does not read back on the same grid, and otherwise nothing.
std::string GeometryLoss(const Image& image, const std::string& path);

/// Reads one scalar 2D or 3D image in its stored pixel type. Colour is read as luminance. Throws `InputError`.
Image ReadImage(const ImageSource& source);

}  // namespace cudafilters::io
