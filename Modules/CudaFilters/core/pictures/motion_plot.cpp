#include "core/pictures/motion_plot.h"

#include <algorithm>

#include "core/pictures/chart.h"

namespace cudafilters {
namespace {

constexpr PixelBox kFirstPlot{80, 40, 940, 170};
constexpr std::int64_t kPlotPitch = 240;
constexpr Colour kDoubtfulVolume{1, 0.82F, 0.82F};
// Told apart with any kind of colour vision.
constexpr std::array<Colour, 3> kAxisColours{{{0, 0.45F, 0.7F}, {0.9F, 0.6F, 0}, {0, 0.62F, 0.45F}}};

using Curve = std::vector<double>;

void PlotCurves(Picture& picture, int row, const std::vector<Curve>& curves, const std::vector<std::int64_t>& doubtful,
                const std::string& acrossTitle, const std::string& title) {
  double low = 0;
  double high = 0.01;
  for (const Curve& curve : curves) {
    low = std::min(low, *std::min_element(curve.begin(), curve.end()));
    high = std::max(high, *std::max_element(curve.begin(), curve.end()));
  }
  PixelBox box = kFirstPlot;
  box.top += row * kPlotPitch;
  const ChartAxis up = ChartAxis::Around(low, high);
  Chart chart(picture, box, ChartAxis::Between(-0.5, static_cast<double>(curves.front().size()) - 0.5, 1), up);
  for (const std::int64_t volume : doubtful) {
    const auto middle = static_cast<double>(volume);
    chart.DrawBar(middle - 0.5, middle + 0.5, up.low, up.high, kDoubtfulVolume);
  }
  chart.DrawRules();
  chart.DrawAxes(acrossTitle, title);
  if (curves.size() == 1) {
    return chart.DrawCurve(curves.front(), kInk);
  }
  constexpr std::int64_t kKeyPitch = 110;
  const std::array<const char*, 3> names{"x (R-L)", "y (A-P)", "z (I-S)"};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t x = box.left + box.width - (3 - axis) * kKeyPitch + 25;
    picture.Fill(x, box.top - 18, 22, 3, kAxisColours[axis]);
    picture.Write(x + 28, box.top - 12, names[axis], kInk);
    chart.DrawCurve(curves[axis], kAxisColours[axis]);
  }
}

}  // namespace

Picture Plot(const StabilizeResult& result) {
  std::vector<Curve> shifts(3);
  std::vector<Curve> turns(3);
  Curve displacements;
  for (const VolumeMotion& volume : result.volumes) {
    for (int axis = 0; axis < 3; ++axis) {
      shifts[axis].push_back(volume.translation[axis]);
      turns[axis].push_back(volume.radians[axis] * 180 / kPi);
    }
    displacements.push_back(volume.framewiseDisplacement);
  }
  const std::vector<std::int64_t> doubtful = result.DoubtfulVolumes();
  Picture picture(kFirstPlot.left + kFirstPlot.width + 40, 3 * kPlotPitch + 34);
  picture.Fill(0, 0, picture.width, picture.height, kPaper);
  PlotCurves(picture, 0, shifts, doubtful, "", "Translation (mm)");
  PlotCurves(picture, 1, turns, doubtful, "", "Rotation (degrees)");
  PlotCurves(picture, 2, {displacements}, doubtful, doubtful.empty() ? "Volume" : "Volume (shaded if doubtful)",
             "Framewise displacement (mm)");
  return picture;
}

}  // namespace cudafilters
