#pragma once

#include "core/image/backend_choice.h"
#include "core/motion/series.h"

namespace cudafilters {

/// Fills each volume of `output` by `filter(from, to, context)`, with one run of progress over all of them. One back
/// end does the whole series, so that equal volumes give equal results.
template <class Filter>
void ForEachVolume(const SeriesView& input, const MutableSeriesView& output, const Context& context,
                   const Filter& filter) {
  if (input.volumes == 1) {
    filter(input.first, output.first, context);
    return;
  }
  const auto count = static_cast<double>(input.volumes);
  JobCost cost = JobCost{2e-8 * count * ValuesIn(output.first), 1e-4 * count}.With(input.first).With(output.first);
  cost.busBytes *= count;
  Context part = Settle(context, cost);
  for (std::int64_t volume = 0; volume < input.volumes; ++volume) {
    if (context.progress) {
      part.progress = [&](double fraction, const std::string& stage) {
        context.progress((static_cast<double>(volume) + fraction) / count, stage);
      };
    }
    filter(input[volume], output[volume], part);
  }
}

}  // namespace cudafilters
