#include "core/formats/dicom_volumes.h"

#include <set>

#include "core/base/error.h"

namespace cudafilters::formats::dicom {
namespace {

// In seconds from the first volume. The repetition time is the most exact, but only if one pulse makes a whole volume.
std::vector<double> TimesOf(const std::vector<Frame>& volumes) {
  constexpr double kDay = 86400;
  const Frame& first = volumes.front();
  const auto clockOf = [&](const Frame& frame) { return std::remainder(frame.clock - first.clock, kDay); };
  const bool byClock = clockOf(volumes.back()) > 1.5 * first.interval * static_cast<double>(volumes.size() - 1);
  std::vector<double> times;
  times.reserve(volumes.size());
  for (const Frame& frame : volumes) {
    times.push_back(volumes.back().seconds > first.seconds ? frame.seconds - first.seconds
                    : byClock                              ? clockOf(frame)
                              : static_cast<double>(times.size()) * (first.interval > 0 ? first.interval : 1));
  }
  return times;
}

bool AreEven(const std::vector<double>& times, double step) {
  for (std::size_t volume = 0; volume < times.size(); ++volume) {
    if (std::abs(times[volume] - static_cast<double>(volume) * step) > 0.5 * step) {
      return false;
    }
  }
  return true;
}

// A trace image has no direction. Several of one b-value that have none keep theirs in elements that are not read.
bool LackDirections(const std::vector<Weighting>& weightings) {
  constexpr double kLeastB = 50;
  std::set<double> seen;
  bool repeated = false;
  for (const auto& [b, direction] : weightings) {
    if (b >= kLeastB && Norm(direction) > 0) {
      return false;
    }
    repeated |= b >= kLeastB && !seen.insert(b).second;
  }
  return repeated;
}

}  // namespace

Layout LayoutOf(const std::vector<Frame>& volumes, int components, const std::string& subject,
                std::vector<std::string>& notes) {
  Layout layout{components, components > 1 ? PixelKind::Colour : PixelKind::Scalar};
  if (volumes.size() == 1) {
    return layout;
  }
  const std::vector<double> times = TimesOf(volumes);
  const double step = times.back() / static_cast<double>(volumes.size() - 1);
  layout.series = {{static_cast<std::int64_t>(volumes.size()), step, 0}};
  std::vector<Weighting> weightings;
  for (const Frame& frame : volumes) {
    if (frame.weighting) {
      const auto& [b, direction] = *frame.weighting;
      weightings.push_back({b, Norm(direction) > 0 ? Normalized(direction) : direction});
    }
  }
  if (weightings.size() == volumes.size() && !LackDirections(weightings)) {
    SetWeightings(layout.fields, weightings);
  } else if (!weightings.empty()) {
    notes.push_back(subject + " does not state every volume's gradient in a way that is read, so outputs get none" +
                    kConversion);
  } else if (std::any_of(volumes.begin(), volumes.end(),
                         [&](const Frame& frame) { return frame.contrast != volumes.front().contrast; })) {
    notes.push_back(subject + " has volumes of several echoes or image types, which are read as one series.");
  } else if (!AreEven(times, step)) {
    notes.push_back(
        Concat(subject, " has volumes at uneven times, and outputs keep only the mean step, ", step, " s."));
  }
  return layout;
}

}  // namespace cudafilters::formats::dicom
