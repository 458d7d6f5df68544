#include <map>

#include "core/base/launch.h"
#include "core/image/backend_choice.h"
#include "core/image/resident_image.h"
#include "core/sets/label_pairs.h"
#include "core/sets/sets.h"

namespace cudafilters {

LabelSets SetsOfLabels(const ImageView& labels, const Context& context) {
  constexpr const char* kRole = "The label map";
  if (labels.pixels.components != 1) {
    throw InputError(Describe(kRole, labels) + " has several layers; give one at a time.");
  }
  const Executor executor(Settle(context, JobCost{4e-9 * ValuesIn(labels)}.With(labels)));
  const ResidentImage map(executor, labels, kRole);
  Buffer<std::int64_t> values(executor, labels.geometry.Voxels());
  ForEachVoxel(executor, labels.geometry.size, sets::ReadLabels{map.pixels(), labels.geometry.size, values.data()});

  std::map<std::int64_t, std::vector<std::int64_t>> voxelsOf;
  std::int64_t voxel = 0;
  for (const std::int64_t label : values.ToVector()) {
    if (label != 0) {
      sets::RequireLabel(label, kRole, labels);
      voxelsOf[label].push_back(voxel);
    }
    ++voxel;
  }
  LabelSets result;
  for (const auto& [label, voxels] : voxelsOf) {
    result.labels.push_back(label);
    result.sets.elements.insert(result.sets.elements.end(), voxels.begin(), voxels.end());
    result.sets.CloseSet();
  }
  executor.Progress(1, "Listing the labels");
  return result;
}

}  // namespace cudafilters
