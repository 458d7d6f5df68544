#include "core/formats/fields.h"

#include "core/formats/diffusion.h"
#include "core/formats/text.h"
#include "core/resampling/transform_chain.h"
#include "core/sets/segments.h"

namespace cudafilters::formats {
namespace {

using Keys = std::initializer_list<const char*>;
const Keys kSpaceKeys{"sform_code", "qform_code"};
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

Affine LinearStepsOf(const TransformChain& chain) {
  Affine linear;
  for (const TransformStep& step : chain.steps()) {
    linear = step.affine * linear;
  }
  return linear;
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
  const Affine linear = LinearStepsOf(chain);
  TurnGradients(layout.fields, linear.linear);

  // The times of the slices hold only while each slice stays itself.
  const auto named = static_cast<unsigned>(ToPixel<std::uint8_t>(NumberIn(FieldText(layout.fields, "dim_info"), 0)));
  const int axis = (static_cast<int>(named >> 4U & 3U) + 2) % 3;
  const Affine toInput = from.PhysicalToIndex() * linear * to.IndexToPhysical();
  if (!chain.IsLinear() || from.size[axis] != to.size[axis] ||
      Norm(toInput.linear[axis] - Mat3{}[axis]) + std::abs(toInput.offset[axis]) > 0.01) {
    EraseFields(layout.fields, kSliceKeys);
  }
  return layout;
}

Layout TurnedByVolume(Layout layout, const Layout& source, const std::vector<TransformChain>& chains) {
  std::vector<Mat3> turns(chains.size());
  std::transform(chains.begin(), chains.end(), turns.begin(),
                 [](const TransformChain& chain) { return LinearStepsOf(chain).linear; });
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
