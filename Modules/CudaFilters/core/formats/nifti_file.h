#pragma once

#include "core/formats/nifti_placement.h"
#include "core/formats/reading.h"

// NIfTI and Analyze files, without ITK. Its reader pads a truncated file, turns NaN into 0, scales only part of a
// vector image and lacks NIfTI-2, and its writer holds neither a sheared grid nor a space code.

namespace cudafilters::formats {

/// Whether the extension is .nii, .hdr or .img, compressed or not.
bool HasNiftiName(const std::string& path);

/// The file of a pair that has this extension, ".hdr" or ".img", in either case and compressed or not. Or nothing.
std::string PartOfPair(const std::string& path, const std::string& extension);

/// Whether it is a .nii file, or one of a pair whose .hdr opens as NIfTI or Analyze does.
bool IsNifti(const std::string& path, const Decoders& decoders);

/// Whether the vectors of an image with this intent_code are stored in RAS. Any others are taken as they are.
bool HasVectorsInRas(double intent, int components);

/// Reads only the header.
ImageSpace ReadNiftiSpace(const std::string& path, const std::string& subject, const Decoders& decoders);

Image ReadNifti(const std::string& path, const std::string& subject, const Decoders& decoders);

/// Compresses `parts`, one after another, into the file `name`.
using Gzip = std::function<void(const std::string& name, std::initializer_list<std::string_view> parts)>;

/// Writes dense volumes, of which `first` is the first, and their gradients. It is NIfTI-2 only if an axis is too long
/// for NIfTI-1. Without `gzip`, it returns the files, one or a pair, that have yet to be compressed to the second name
/// of each entry.
std::vector<std::pair<std::string, std::string>> WriteNifti(const ImageView& first, const Layout& given,
                                                            const std::string& path, const Gzip& gzip = {});

}  // namespace cudafilters::formats
