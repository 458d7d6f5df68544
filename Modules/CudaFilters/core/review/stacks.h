#pragma once

#include <optional>

#include "core/report/json.h"
#include "core/review/review.h"

namespace cudafilters::review {

/// What is seen slice by slice. Everything but `warped` lies on its grid, and may be missing.
struct Layers {
  ImageView warped;
  std::optional<ImageView> fixed{};
  std::optional<TransformChain> deformation{};  ///< Without the affine map.
  std::optional<ImageView> error{};
  std::vector<ImageView> labels{};  ///< Scalar. Where several have a label, the first one's is shown.
};

/// Adds the fields "planes" and "scales" to an entry. page.js says what their bytes stand for.
void AddStacks(report::Json& entry, const Layers& layers, std::size_t results, const Codecs& codecs);

}  // namespace cudafilters::review
