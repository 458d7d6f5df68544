#pragma once

#include <filesystem>

// The files that an image keeps beside the one that names it.

namespace cudafilters::formats {

/// Whether `file` is `image`, or holds its voxels, header or gradients.
bool IsPartOfImage(const std::filesystem::path& file, const std::filesystem::path& image);

/// Throws `InputError` if moving the files of `staging` into the folder above it would replace part of an image that
/// stays there, as writing `a.nhdr` would replace the `a.raw` of `a.mhd`.
void RequireNoImageSpoiled(const std::filesystem::path& staging);

}  // namespace cudafilters::formats
