#pragma once

#include <filesystem>

#include "core/sets/label_overlap.h"
#include "io/image.h"

namespace cudafilters::cli {

/// One volume of labels, in any number of layers. Throws `InputError`.
io::Image ReadLabels(const std::string& path);

/// A CSV row for each pair that overlaps or has one name, with the label 0 only if `background` is set.
void WriteOverlapTable(const LabelOverlap& overlap, const io::Image& first, const io::Image& second, bool background,
                       const std::filesystem::path& path, const Context& context = {});

/// The measures over equal labels. Segmentations have none: Slicer hands out label values as it goes, so equal values
/// in two of its files need not mean the same thing.
std::optional<OverlapMeasures> PooledOverlap(const LabelOverlap& overlap, const io::Image& first,
                                             const io::Image& second);

}  // namespace cudafilters::cli
