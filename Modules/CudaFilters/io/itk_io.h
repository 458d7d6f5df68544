#pragma once

#include <string>

#include "core/formats/files.h"
#include "itkImageIOBase.h"

namespace cudafilters::io {

using formats::FullExtension;
using formats::kMostDeflation;
using formats::RequireReadable;
using formats::RequireRoom;
using formats::WithLowerCaseExtension;

/// Throws `std::runtime_error`, with a clause, for a type that is no number.
PixelType ToPixelType(itk::IOComponentEnum component);
itk::IOComponentEnum ToComponent(PixelType type);

formats::PixelKind ToPixelKind(itk::IOPixelEnum kind);
itk::IOPixelEnum ToItkKind(const formats::Layout& layout);

/// As in "Nrrd" for NrrdImageIO.
std::string FormatName(const itk::ImageIOBase& io);

/// Sets the region to read or write to the whole file.
void SelectWholeImage(itk::ImageIOBase& io);

/// What ITK says went wrong, as a clause without its class names, addresses and line breaks.
std::string CauseOf(const std::exception& error);

}  // namespace cudafilters::io
