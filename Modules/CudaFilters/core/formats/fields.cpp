#include "core/formats/fields.h"

#include "core/formats/diffusion.h"
#include "core/formats/text.h"
#include "core/resampling/transform_chain.h"
#include "core/sets/segments.h"

namespace cudafilters::formats {
namespace {

using Keys = std::initializer_list<const char*>;
const Keys kSpaceKeys{"sform_code", "qform_code", kPlane};
const Keys kIntentKeys{"intent_code", "intent_name", "intent_p1", "intent_p2", "intent_p3"};
const Keys kSliceKeys{"dim_info", "slice_code", "slice_start", "slice_end", "slice_duration"};
const Keys kOtherKeys{"xyzt_units", "pixdim[4]", "descrip"};

void CopyFields(const Fields& from, Keys keys, Fields& to) {
  for (const char* key : keys) {
    if (const auto found = from.find(key); found != from.end()) {
      to[key] = found->second;
    }
  }
}

void EraseFields(Fields& fields, Keys keys) {
  for (const char* key : keys) {
    fields.erase(key);
  }
}

// The mean derivative of a field's vectors over the middle half of its grid, where the anatomy is.
Mat3 MeanDerivative(const ImageView& field) {
  constexpr int kLines = 5;
  const Geometry& grid = field.geometry;
  const Pixels scalars{field.pixels.data, field.pixels.type, {1, 0, 0}};
  const auto along = [&](int axis, int line) {
    const std::int64_t margin = (grid.size[axis] - 1) / 4;
    return margin + (grid.size[axis] - 1 - 2 * margin) * line / (kLines - 1);
  };
  const auto vectorAt = [&](int axis, int place, int line) {
    Index3 voxel{};
    voxel[axis] = along(axis, place);
    voxel[(axis + 1) % 3] = along((axis + 1) % 3, line % kLines);
    voxel[(axis + 2) % 3] = along((axis + 2) % 3, line / kLines);
    Vec3 vector;
    for (int row = 0; row < grid.dimension; ++row) {
      vector[row] = scalars.Load({Offset(voxel, field.pixels.strides) + row, 0, 0});
    }
    return vector;
  };
  Mat3 byIndex;
  for (int axis = 0; axis < 3; ++axis) {
    Vec3 change;
    std::int64_t voxels = 0;
    for (int line = 0; line < kLines * kLines; ++line) {
      if (const Vec3 one = vectorAt(axis, kLines - 1, line) - vectorAt(axis, 0, line); std::isfinite(Norm(one))) {
        change = change + one;
        voxels += along(axis, kLines - 1) - along(axis, 0);
      }
    }
    byIndex[axis] = 1 / static_cast<double>(std::max<std::int64_t>(voxels, 1)) * change;
  }
  return Transposed(byIndex) * grid.PhysicalToIndex().linear;
}

// What a chain does to directions on the whole. A field counts, since a pose may have been composed into it.
Mat3 MeanLinearPart(const TransformChain& chain) {
  Mat3 product;
  for (const TransformStep& step : chain.steps()) {
    const bool hasField = step.kind != TransformStep::Kind::Linear && step.field.location == Location::Host;
    product = (hasField ? step.affine.linear + MeanDerivative(step.field) : step.affine.linear) * product;
  }
  return product;
}

}  // namespace

std::string FieldText(const Fields& fields, const std::string& key) {
  const auto found = fields.find(key);
  return found != fields.end() ? found->second : "";
}

void Adopt(Layout& layout, const Fields& header) {
  for (const Keys& keys : {kSpaceKeys, kIntentKeys, kSliceKeys, kOtherKeys}) {
    CopyFields(header, keys, layout.fields);
  }
  // An image that ITK itself has read only hints at its frame, without which the gradients mean nothing.
  const bool framed = header.count("NRRD_measurement frame") == 0 || header.count(kMeasurementFrame) != 0;
  for (const auto& [key, value] : header) {
    if (StartsWith(key, "Segment")) {
      layout.segments[key] = value;
    } else if (framed && (StartsWith(key, "DWMRI_") || key == kMeasurementFrame)) {
      layout.fields[key] = value;
    }
  }
  layout.segmentation =
      header.count("Segment0_ID") != 0 || NumberIn(FieldText(header, "intent_code"), 0) == kLabelIntent;
}

Fields AllFields(const Layout& layout) {
  Fields all = layout.fields;
  all.insert(layout.segments.begin(), layout.segments.end());
  if (layout.segmentation) {
    all["intent_code"] = std::to_string(kLabelIntent);
  }
  return all;
}

Layout Blended(Layout layout) {
  constexpr int kNamedLabelIntent = 1003;
  if (const double intent = NumberIn(FieldText(layout.fields, "intent_code"), 0);
      intent == kLabelIntent || intent == kNamedLabelIntent) {
    EraseFields(layout.fields, kIntentKeys);
  }
  layout.segmentation = false;
  layout.segments.clear();
  return layout;
}

Layout Moved(Layout layout, const Geometry& from, const Geometry& to, const TransformChain& chain) {
  layout.segments = SegmentsOn(to, std::move(layout.segments));
  TurnGradients(layout.fields, MeanLinearPart(chain));

  // The times of the slices hold only while each slice stays itself.
  const auto named = static_cast<unsigned>(ToPixel<std::uint8_t>(NumberIn(FieldText(layout.fields, "dim_info"), 0)));
  const int axis = (static_cast<int>(named >> 4U & 3U) + 2) % 3;
  const Affine toInput =
      from.PhysicalToIndex() * (chain.IsLinear() ? chain.ToAffine() : Affine{}) * to.IndexToPhysical();
  if (!chain.IsLinear() || from.size[axis] != to.size[axis] ||
      Norm(toInput.linear[axis] - Mat3{}[axis]) + std::abs(toInput.offset[axis]) > 0.01) {
    EraseFields(layout.fields, kSliceKeys);
  }
  return layout;
}

Layout TurnedByVolume(Layout layout, const Layout& source, const std::vector<TransformChain>& chains) {
  std::vector<Mat3> turns(chains.size());
  std::transform(chains.begin(), chains.end(), turns.begin(), MeanLinearPart);
  CopyTurnedGradients(layout.fields, source.fields, turns);
  return layout;
}

Layout Realigned(const Layout& layout, bool sameSlices) {
  Layout moved{1, PixelKind::Scalar, layout.series};
  for (const Keys& keys : {kSpaceKeys, kIntentKeys, kOtherKeys}) {
    CopyFields(layout.fields, keys, moved.fields);
  }
  if (sameSlices) {
    CopyFields(layout.fields, kSliceKeys, moved.fields);
  }
  return Blended(moved);
}

Layout InSpaceOf(const Layout& reference, Layout layout) {
  EraseFields(layout.fields, kSpaceKeys);
  CopyFields(reference.fields, kSpaceKeys, layout.fields);
  return layout;
}

}  // namespace cudafilters::formats
