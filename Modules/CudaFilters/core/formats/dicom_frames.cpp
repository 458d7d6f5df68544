#include "core/formats/dicom_frames.h"

#include <tuple>

#include "core/base/names.h"
#include "core/formats/dicom_pixels.h"
#include "core/formats/text.h"

namespace cudafilters::formats::dicom {
namespace {

Vec3 VectorFrom(const std::vector<double>& numbers, std::size_t first = 0) {
  return {{numbers[first], numbers[first + 1], numbers[first + 2]}};
}

double FirstOr(const std::vector<double>& values, double otherwise) {
  return values.empty() || !std::isfinite(values.front()) ? otherwise : values.front();
}

// An enhanced file states a fact in a group of the frame's own or in one that all frames share. Others state it at the
// top, and nuclear medicine with its detector.
class Facts {
 public:
  Facts(const DataSet& top, std::size_t frame)
      : top_(top), own_(frame < top.Items(kFrameGroups).size() ? top.Items(kFrameGroups)[frame] : top.Item(kItem)) {}

  const DataSet& With(Tag group, Tag tag) const {
    for (const DataSet* data : {&own_.Item(group), &top_.Item(kSharedGroups).Item(group), &top_}) {
      if (!data->Bytes(tag).empty() || !data->Items(tag).empty()) {
        return *data;
      }
    }
    return top_.Item(kDetectors);
  }

  std::vector<double> Numbers(Tag group, Tag tag) const { return With(group, tag).Numbers(tag); }
  std::string Text(Tag group, Tag tag) const { return With(group, tag).Text(tag); }
  template <class T>
  std::vector<double> Values(Tag group, Tag tag) const {
    return With(group, tag).Values<T>(tag);
  }

 private:
  const DataSet& top_;
  const DataSet& own_;
};

bool IsMadeBy(const DataSet& data, const char* maker) {
  return StartsWith(LowerCase(data.Text(kManufacturer)), maker);
}

void RequireUnpacked(const File& file, std::int64_t frames, const std::string& subject) {
  const DataSet& data = file.data;
  const std::string type = data.Text(kImageType);
  const auto refuseIf = [&](bool condition, const std::string& what, const std::string& cure) {
    if (condition) {
      throw InputError(Concat(subject, " is ", what, ", which is not read", cure));
    }
  };
  refuseIf(Contains(type, "MOSAIC") ||
               (IsMadeBy(data, "siemens") && file.modality == "MR" && data.Short(kSiemensMosaicTiles) > 1),
           "a Siemens mosaic of slices", kConversion);
  refuseIf(IsMadeBy(data, "uih") && data.Number(kUihGridTiles, 0) > 1, "a UIH mosaic of slices", kConversion);
  refuseIf(file.storageClass == "77.1.6" && frames > 1, "a whole slide in tiles", "; export a region of it as TIFF.");
  refuseIf(file.modality == "NM" && frames > 1 && data.Items(kFrameGroups).empty() && !Contains(type, "RECON TOMO"),
           "a nuclear medicine file of projections, gates or windows", kConversion);
  const std::size_t described = data.Items(kFrameGroups).size();
  if (described != 0 && described != static_cast<std::size_t>(frames)) {
    file.RefuseDamaged(Concat("it describes ", described, " of its ", frames, " frames"));
  }
}

// An ultrasound image states the size of its pixels for each region of the screen.
std::vector<double> RegionSpacing(const DataSet& data, const std::string& subject) {
  constexpr int kCentimetres = 3;
  std::vector<double> spacing;
  bool traces = false;
  for (const DataSet& region : data.Items(kRegions)) {
    if (region.Short(kRegionUnitX) != kCentimetres || region.Short(kRegionUnitY) != kCentimetres) {
      traces |= region.Short(kRegionUnitY) != 0;
      continue;
    }
    const std::vector<double> own{10 * std::abs(FirstOr(region.Values<double>(kRegionStepY), 0)),
                                  10 * std::abs(FirstOr(region.Values<double>(kRegionStepX), 0))};
    if (!spacing.empty() && std::hypot(own[0] - spacing[0], own[1] - spacing[1]) > 1e-3 * own[0]) {
      throw InputError(subject + " has ultrasound regions whose pixel spacing differs; export one region by itself.");
    }
    spacing = own;
  }
  if (spacing.empty() && traces) {
    throw InputError(subject +
                     " has only ultrasound regions of traces, with no spacing in length; give a B-mode image.");
  }
  return spacing;
}

// DICOM gives the distance between rows first.
Vec3 SpacingOf(const DataSet& data, const Facts& facts, const std::string& subject) {
  const auto isSpacing = [](const std::vector<double>& pair) { return pair.size() == 2 && pair[0] > 0 && pair[1] > 0; };
  std::vector<double> spacing = facts.Numbers(kMeasuresGroup, kPixelSpacing);
  spacing = isSpacing(spacing) ? spacing : RegionSpacing(data, subject);
  for (const Tag tag : {kImagerSpacing, kPortalSpacing, kScannedSpacing}) {
    spacing = isSpacing(spacing) ? spacing : data.Numbers(tag);
  }
  if (!isSpacing(spacing)) {
    const std::vector<double> ratio = data.Numbers(kAspectRatio);
    spacing = {isSpacing(ratio) ? ratio[0] / ratio[1] : 1, 1};
  }
  const double step = std::abs(FirstOr(facts.Numbers(kMeasuresGroup, kSliceSpacing), 0));
  return {{spacing[1], spacing[0], step > 0 ? step : 1}};
}

// A number that cannot be read, such as one with a decimal comma, must not pass for one that is absent.
void RequireValidNumbers(const File& file, const Facts& facts) {
  for (const auto& [group, tag, count, name] : {std::tuple{kPositionGroup, kPosition, 3U, "ImagePositionPatient"},
                                                {kOrientationGroup, kOrientation, 6U, "ImageOrientationPatient"},
                                                {kMeasuresGroup, kPixelSpacing, 2U, "PixelSpacing"},
                                                {kRescaleGroup, kSlope, 1U, "RescaleSlope"},
                                                {kRescaleGroup, kIntercept, 1U, "RescaleIntercept"}}) {
    if (facts.Text(group, tag).find_first_not_of("\\ ") != std::string::npos &&
        facts.Numbers(group, tag).size() != count) {
      file.RefuseDamaged(Concat("its ", name, " is not valid"));
    }
  }
}

void Locate(const Facts& facts, Frame& frame) {
  std::vector<double> position = facts.Numbers(kPositionGroup, kPosition);
  std::vector<double> axes = facts.Numbers(kOrientationGroup, kOrientation);
  if (position.empty()) {  // An ultrasound volume has a frame of its own.
    position = facts.Values<double>(kVolumePositionGroup, kVolumePosition);
    axes = position.empty() ? axes : facts.Values<double>(kVolumeOrientationGroup, kVolumeOrientation);
  }
  frame.placed = position.size() == 3;
  frame.position = frame.placed ? VectorFrom(position) : Vec3{};
  if (axes.size() == 6) {
    frame.across = Normalized(VectorFrom(axes));
    frame.down = Normalized(VectorFrom(axes, 3));
  }
  if (!std::isfinite(Dot(frame.Normal(), frame.position) + Norm(frame.position))) {
    frame.file->RefuseDamaged("its position and orientation are not valid");
  }
}

std::optional<Weighting> WeightingOf(const DataSet& data, const Facts& facts) {
  std::vector<double> b = facts.Values<double>(kDiffusionGroup, kBValue);
  std::vector<double> direction =
      facts.With(kDiffusionGroup, kGradientGroup).Item(kGradientGroup).Values<double>(kGradient);
  direction = direction.empty() ? data.Values<double>(kGradient) : direction;
  if (b.empty() && IsMadeBy(data, "siemens")) {
    b = data.Numbers(kSiemensBValue);
    direction = data.Values<double>(kSiemensGradient);
  }
  if (b.empty()) {
    return std::nullopt;
  }
  return Weighting{FirstOr(b, 0), direction.size() == 3 ? VectorFrom(direction) : Vec3{}};
}

// Of "HHMMSS.F", which a date of eight digits may precede.
double SecondOfDay(const std::string& text, std::size_t first) {
  const auto part = [&](std::size_t from, std::size_t count) { return NumberIn(text.substr(first + from, count), 0); };
  return text.size() < first + 6 ? 0
                                 : 3600 * part(0, 2) + 60 * part(2, 2) + part(4, text.find_first_of("+-") - first - 4);
}

void PlaceInSeries(const DataSet& data, const Facts& facts, Frame& frame) {
  const std::string type =
      data.Text(kImageType) + facts.Text(kMrFrameTypeGroup, kFrameType) + facts.Text(kCtFrameTypeGroup, kFrameType);
  frame.localiser = Contains(type, "LOCALIZER");
  frame.weighting = WeightingOf(data, facts);
  const double echo = FirstOr(facts.Values<double>(kEchoGroup, kEffectiveEchoTime), data.Number(kEchoTime, 0));
  frame.contrast = type + Spelled({echo});
  if (const std::optional<Weighting>& weighting = frame.weighting) {
    const Vec3 coarse = 100 * weighting->direction;
    frame.contrast +=
        Spelled({std::round(weighting->b / 10), std::round(coarse[0]), std::round(coarse[1]), std::round(coarse[2])});
  }
  frame.seconds = 1e-3 * data.Number(kFrameReferenceTime, data.Number(kTriggerTime, 0));
  const std::string dateAndTime = facts.Text(kContentGroup, kFrameDateTime);
  frame.clock = dateAndTime.empty() ? SecondOfDay(data.Text(kAcquisitionTime), 0) : SecondOfDay(dateAndTime, 8);
  frame.interval = 1e-3 * data.Number(kFrameTime, FirstOr(facts.Numbers(kTimingGroup, kRepetitionTime), 0));
  frame.order = {FirstOr(facts.Values<std::uint32_t>(kContentGroup, kTimeIndex), data.Number(kTimePoint, 0)),
                 data.Number(kAcquisitionNumber, 0), data.Number(kEchoNumber, 0), frame.seconds};
  const std::vector<double> indices = facts.Values<std::uint32_t>(kContentGroup, kDimensionIndices);
  frame.order.insert(frame.order.end(), indices.begin(), indices.end());
  frame.order.insert(frame.order.end(), {data.Number(kInstanceNumber, 0), static_cast<double>(frame.index)});
}

std::vector<double> DoseNumbers(const File& file, Tag tag, std::size_t count, const char* name,
                                const std::string& subject) {
  std::vector<double> values = file.data.Numbers(tag);
  if (values.size() != count) {
    throw InputError(Concat(subject, " has ", values.size(), " numbers in its ", name, " where a dose needs ", count,
                            "; export it again."));
  }
  return values;
}

// The step from each frame to the next along the normal. The offsets are distances from the first frame or, in the
// absolute form, the frames' z coordinates.
double DoseStep(const std::vector<double>& offsets, const Frame& first, const std::string& subject) {
  constexpr double kSamePlace = 0.01;  // In millimetres.
  const bool absolute = std::abs(offsets.front()) > kSamePlace;
  const double rise = first.Normal()[2];
  if (absolute && (std::abs(offsets.front() - first.position[2]) > kSamePlace || std::abs(rise) < 1 - 1e-6)) {
    throw InputError(subject + " has a GridFrameOffsetVector that starts neither at 0 nor at the z of an axial first " +
                     "frame, so its frames cannot be placed; export it again.");
  }
  const double step = (offsets.back() - offsets.front()) / static_cast<double>(offsets.size() - 1);
  for (std::size_t frame = 0; frame < offsets.size(); ++frame) {
    const double expected = offsets.front() + static_cast<double>(frame) * step;
    if (!(std::abs(offsets[frame] - expected) < kSliceTolerance * std::abs(step))) {
      throw InputError(subject + " has uneven steps in its GridFrameOffsetVector; export the dose on an even grid.");
    }
  }
  return absolute ? step / rise : step;
}

// The step along the normal between frames that have no positions of their own. It is 0 for a film.
double ImpliedStep(const File& file, const std::vector<Frame>& frames, const std::string& subject) {
  const DataSet& data = file.data;
  if (file.IsDose() || !data.Bytes(kFrameOffsets).empty()) {
    return DoseStep(DoseNumbers(file, kFrameOffsets, frames.size(), "GridFrameOffsetVector", subject), frames.front(),
                    subject);
  }
  if (!data.Bytes(kFrameTime).empty() || !data.Bytes(kFrameTimes).empty()) {
    return 0;
  }
  const Facts facts(data, 0);
  const double step =
      FirstOr(facts.Numbers(kMeasuresGroup, kSliceSpacing), FirstOr(facts.Numbers(kMeasuresGroup, kThickness), 0));
  if (step == 0 && frames.front().placed) {
    throw InputError(subject + " states the position of only its first frame" + kConversion);
  }
  return step != 0 ? step : 1;
}

}  // namespace

std::vector<Frame> FramesOf(const File& file, const std::string& subject) {
  const DataSet& data = file.data;
  const std::int64_t count = Storage(file, subject).frames;
  RequireUnpacked(file, count, subject);
  if (file.IsDose()) {
    DoseNumbers(file, kPosition, 3, "ImagePositionPatient", subject);
    DoseNumbers(file, kOrientation, 6, "ImageOrientationPatient", subject);
    DoseNumbers(file, kPixelSpacing, 2, "PixelSpacing", subject);
  }
  std::vector<Frame> frames(count);
  for (std::int64_t index = 0; index < count; ++index) {
    const Facts facts(data, index);
    Frame& frame = frames[index];
    frame.file = &file;
    frame.index = index;
    RequireValidNumbers(file, facts);
    frame.spacing = SpacingOf(data, facts, subject);
    Locate(facts, frame);
    PlaceInSeries(data, facts, frame);
    if (file.IsDose()) {
      frame.slope = DoseNumbers(file, kDoseScaling, 1, "DoseGridScaling", subject).front();
    } else if (const double slope = FirstOr(facts.Numbers(kRescaleGroup, kSlope), 1); slope != 0) {
      frame.slope = slope;
      frame.intercept = FirstOr(facts.Numbers(kRescaleGroup, kIntercept), 0);
    }
    const std::string unit = facts.Text(kRescaleGroup, kRescaleType);
    frame.hounsfield = file.modality == "CT" && !frame.localiser && (unit.empty() || StartsWith(unit, "HU"));
  }
  const DataSet& own = data.Item(kFrameGroups);
  const bool shared = !data.Item(kSharedGroups).Items(kPositionGroup).empty();
  if (count > 1 && !shared && own.Items(kPositionGroup).empty() && own.Items(kVolumePositionGroup).empty()) {
    const double step = ImpliedStep(file, frames, subject);
    for (Frame& frame : frames) {
      frame.position = frame.position + (step * static_cast<double>(frame.index)) * frame.Normal();
    }
  }
  return frames;
}

}  // namespace cudafilters::formats::dicom
