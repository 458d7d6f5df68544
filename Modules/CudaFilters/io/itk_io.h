#pragma once

#include <string>

#include "core/image/pixel.h"
#include "itkImageIOBase.h"

namespace cudafilters::io {

/// Throws `InputError` for a type that is no number. `subject` opens the sentence.
PixelType ToPixelType(itk::IOComponentEnum component, const std::string& subject);
itk::IOComponentEnum ToComponent(PixelType type);

/// Whether `io` is for one of `formats`, which are named as in "NiftiImageIO" without its ending.
bool IsFormat(const itk::ImageIOBase& io, std::initializer_list<const char*> formats);

/// Sets the region to read or write to the whole file.
void SelectWholeImage(itk::ImageIOBase& io);

/// The extension in lower case. That of a compressed file has two parts, as in ".nii.gz".
std::string FullExtension(const std::string& path);

/// `path` with its `FullExtension`. Most of ITK's formats know no other spelling.
std::string WithLowerCaseExtension(const std::string& path);

/// Throws `InputError` unless `path` exists and may be read.
void RequireReadable(const std::string& path, const std::string& subject);

/// What ITK says went wrong, as a clause without its class names, addresses and line breaks.
std::string CauseOf(const std::exception& error);

}  // namespace cudafilters::io
