#pragma once

#include "core/image/backend_choice.h"
#include "core/sets/collection.h"
#include "core/sets/intersection.h"

namespace cudafilters::sets {

/// A rough figure, from the sets' sizes alone.
JobCost CostOf(const SetsView& first, const std::optional<SetsView>& second);

/// `Dense` or `Sparse`, from the sets and fixed rates alone. `first` and `second` may be one object.
IntersectionMethod ChooseMethod(const Executor& executor, bool tensorCores, Collection& first, Collection& second);

}  // namespace cudafilters::sets
