#include "core/sets/intersection.h"

#include "core/base/launch.h"
#include "core/image/resident_image.h"
#include "core/sets/cost_model.h"
#include "core/sets/count_matrix.h"

namespace cudafilters {
namespace {

template <class On>
void Store(const On& on, const sets::ScoredBlock& scores, const MutablePixels& matrix) {
  const CountBlock& block = scores.block;
  const Index3 size{block.columns, block.rows, 1};
  const MutableImageView part = Crop(MutableImageView{matrix, {}}, {block.firstColumn, block.firstRow, 0}, size);
  ForEachVoxel(on, size, sets::StoreScores{scores, part.pixels});
}

}  // namespace

IntersectionSummary ComputeIntersections(const SetsView& first, const std::optional<SetsView>& second,
                                         const MutableImageView& matrix, const IntersectionSettings& settings,
                                         const Context& context) {
  const std::string role = "The output matrix";
  const Index3 size{CountOf(second ? *second : first), CountOf(first), 1};
  const PixelType type = matrix.pixels.type;
  if (matrix.geometry.size != size || matrix.pixels.components != 1 || matrix.pixels.data == nullptr) {
    throw InputError(Concat(Describe(role, matrix), " does not fit the sets; allocate a scalar image of ", size[0],
                            " columns and ", size[1], " rows."));
  }
  if (settings.measure != SetMeasure::Count && type != PixelType::Float32 && type != PixelType::Float64) {
    throw InputError(Concat(Describe(role, matrix), " has integer pixels, which cannot hold the measure ",
                            settings.measure, "; give it float or double."));
  }
  const Executor executor(Settle(context, sets::CostOf(first, second).With(matrix)));
  sets::CountMatrix counts(executor, first, second, settings);
  const std::size_t bytes = Product(size) * SizeOf(type);
  if (matrix.location == Location::Host && !Fits(executor, bytes + bytes / 2)) {
    counts.ForEachHostBlock([&](const sets::ScoredBlock& scores) { Store(executor.host(), scores, matrix.pixels); });
    return counts.Summary();
  }
  const ResidentOutput output(executor, matrix, role);
  if (const MutablePixels& pixels = output.pixels(); type == PixelType::UInt32 && pixels.strides[0] == 1) {
    counts.Fill({static_cast<std::uint32_t*>(pixels.data), pixels.strides[1]});
  } else {
    counts.ForEachBlock([&](const sets::ScoredBlock& scores) { Store(executor, scores, pixels); });
  }
  output.Deliver();
  return counts.Summary();
}

IntersectionSummary StreamIntersections(const SetsView& first, const std::optional<SetsView>& second,
                                        const std::function<void(const CountBlock&)>& receive,
                                        const IntersectionSettings& settings, const Context& context) {
  const Executor executor(Settle(context, sets::CostOf(first, second)));
  sets::CountMatrix counts(executor, first, second, settings);
  counts.ForEachHostBlock([&](const sets::ScoredBlock& scores) { receive(scores.block); });
  return counts.Summary();
}

}  // namespace cudafilters
