#pragma once

#include "core/sets/collection.h"
#include "core/sets/intersection.h"

namespace cudafilters::sets {

/// `Dense` or `Sparse`, from the sets and fixed rates alone. `first` and `second` may be one object.
IntersectionMethod ChooseMethod(const Executor& executor, bool tensorCores, Collection& first, Collection& second);

}  // namespace cudafilters::sets
