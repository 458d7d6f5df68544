#pragma once

#include "core/pictures/picture.h"

namespace cudafilters {

constexpr Colour kPaper{1, 1, 1};
constexpr Colour kInk{0.1F, 0.1F, 0.1F};

/// The least of 1, 2, 5, 10 and so on, up or down, that is at least `least`.
double RoundStep(double least);

/// From dark blue at 0 through green to yellow at 1. It grows steadily lighter, so it also reads in grey.
Colour Shade(double share);

struct ChartAxis {
  struct Tick {
    double value;
    std::string text;
  };

  /// With ticks at the multiples of a round step, which is at least `leastStep`.
  static ChartAxis Between(double low, double high, double leastStep = 0);
  /// The same, widened to begin and end at a tick.
  static ChartAxis Around(double low, double high);
  /// For the decimal logarithms of counts up to `most`. It starts under a count of 1, so that one shows.
  static ChartAxis OfCounts(double most);

  double Share(double value) const { return (value - low) / (high - low); }

  double low = 0;
  double high = 1;
  std::vector<Tick> ticks{};
};

struct PixelBox {
  std::int64_t left;
  std::int64_t top;
  std::int64_t width;
  std::int64_t height;
};

/// A plotting area in a picture. Its ticks and titles lie outside `box`, and its y runs upwards.
class Chart {
 public:
  Chart(Picture& picture, const PixelBox& box, ChartAxis across, ChartAxis up)
      : picture_(picture), box_(box), across_(std::move(across)), up_(std::move(up)) {}

  /// Faint lines at the ticks of the upright axis.
  void DrawRules();
  /// Fills the area between two values of each axis, and at least one pixel across.
  void DrawBar(double left, double right, double bottom, double top, const Colour& colour);
  /// Value i lies at i on the axis across.
  void DrawCurve(const std::vector<double>& values, const Colour& colour);
  void DrawAxes(const std::string& acrossTitle, const std::string& upTitle);

 private:
  double X(double value) const;
  double Y(double value) const;

  Picture& picture_;
  PixelBox box_;
  ChartAxis across_;
  ChartAxis up_;
};

/// The key to `Shade`. It runs along the longer side of `box`, with its ticks to the right or below.
void DrawColourBar(Picture& picture, const PixelBox& box, const ChartAxis& axis, const Colour& ink);

}  // namespace cudafilters
