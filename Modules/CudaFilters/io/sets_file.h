#pragma once

#include <string>

#include "core/sets/sets.h"

namespace cudafilters::io {

struct SetsFile {
  OwnedSets sets;
  std::string notice;  ///< A sentence if lines without numbers were read as empty sets.
};

/// Reads a set from each line: whole numbers, with blanks, commas or semicolons between them. A line that starts with #
/// is a comment, and one without numbers is an empty set unless `skipEmpty`. Throws `InputError`.
SetsFile ReadSets(const std::string& path, bool skipEmpty);

}  // namespace cudafilters::io
