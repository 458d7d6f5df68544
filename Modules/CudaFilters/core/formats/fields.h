#pragma once

#include "core/formats/image.h"

// What an output keeps of its input's header: NIfTI's codes of the space, its intent and its timing, Slicer's segments,
// and the gradients of a diffusion image.

namespace cudafilters {
class TransformChain;
}

namespace cudafilters::formats {

/// NIfTI's intent codes of a label map and of symmetric tensors.
constexpr int kLabelIntent = 1002;
constexpr int kTensorIntent = 1005;

/// The field with where a 2D NIfTI image lies along z, and how thick it is, in millimetres. Its grid has neither.
constexpr const char* kPlane = "slice_height_and_thickness";

/// Empty if there is no such field.
std::string FieldText(const Fields& fields, const std::string& key);

/// Takes from a header's fields those that outputs keep.
void Adopt(Layout& layout, const Fields& header);

/// The fields from which `Adopt` gives this layout again.
Fields AllFields(const Layout& layout);

/// Of values that are mixed from the input's, and so are no labels.
Layout Blended(Layout layout);

/// Of an image that is resampled from the grid `from` to `to`, through `chain`. Gradients take its mean rotation.
Layout Moved(Layout layout, const Geometry& from, const Geometry& to, const TransformChain& chain);

/// `layout` with the gradients of `source`, each turned by the mean rotation of its own volume's chain.
Layout TurnedByVolume(Layout layout, const Layout& source, const std::vector<TransformChain>& chains);

/// Of scalar volumes that a registration has moved, each in its own way. The slices' timing may be kept.
Layout Realigned(const Layout& layout, bool sameSlices);

/// Of an image on the grid of `reference`, whose space it shares.
Layout InSpaceOf(const Layout& reference, Layout layout = {});

}  // namespace cudafilters::formats
