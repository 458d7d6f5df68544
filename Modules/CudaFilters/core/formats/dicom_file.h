#pragma once

#include "core/formats/dicom_elements.h"

// What kind of object a DICOM file is. `subject` opens error messages.

namespace cudafilters::formats::dicom {

/// Ends a sentence that refuses a file or a series.
constexpr const char* kConversion = "; convert it with 'dcm2niix -z y -o . FOLDER'.";

struct File : Parsed {
  /// Throws `InputError` if the file is truncated or damaged.
  File(const std::string& name, const Decoders& decoders, const std::string& subject = {});

  bool IsDose() const { return modality == "RTDOSE"; }
  /// Throws `InputError`, with the name of the object, unless it is an image or a dose.
  void RequireImage(const std::string& subject) const;
  [[noreturn]] void RefuseDamaged(const std::string& clause) const;

  std::string path;
  std::string called;  ///< Opens errors about this one file.
  std::string modality;
  std::string storageClass;  ///< The end of a standard UID, as "4.1" for an enhanced MR image, or all of another.
  std::string other;         ///< What the file is if it is no image, as in "RTSTRUCT (a set of contours)".
  std::string cure;          ///< What to do with such a file.
};

}  // namespace cudafilters::formats::dicom
