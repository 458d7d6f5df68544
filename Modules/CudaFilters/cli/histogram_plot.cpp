#include "cli/histogram_plot.h"

#include <algorithm>
#include <iomanip>

namespace cudafilters::cli {
namespace {

constexpr std::int64_t kLeft = 140;
constexpr std::int64_t kRight = 70;
constexpr std::int64_t kTop = 44;
constexpr std::int64_t kBottom = 60;
constexpr std::int64_t kTick = 6;
constexpr Colour kPaper{1, 1, 1};
constexpr Colour kInk{0.1F, 0.1F, 0.1F};
constexpr Colour kBar{0.1F, 0.3F, 0.6F};

std::string Number(double value) {
  return Concat(std::uppercase, std::setprecision(4), value);
}

// A count of 1 is drawn at a third of a decade, so that it shows.
double Level(double count, double most) {
  return count > 0 ? std::log(2 * count) / std::log(2 * std::max(most, 1.0)) : 0;
}

// The bins that a pixel touches: the first, and the one after the last.
std::pair<std::int64_t, std::int64_t> BinsAt(std::int64_t pixel, std::int64_t pixels, std::size_t bins) {
  const auto count = static_cast<std::int64_t>(bins);
  const std::int64_t first = pixel * count / pixels;
  return {first, std::max((pixel + 1) * count / pixels, first + 1)};
}

// A plotting area with a title and axes. Its y runs upwards.
struct Chart {
  Chart(std::int64_t columns, std::int64_t rows, const std::string& title, const std::string& across)
      : width(columns), height(rows), picture(kLeft + columns + kRight, kTop + rows + kBottom) {
    picture.Fill(0, 0, picture.width, picture.height, kPaper);
    picture.Fill(kLeft - 1, kTop, 1, height + 1, kInk);
    picture.Fill(kLeft, kTop + height, width, 1, kInk);
    picture.Write(10, 10, title, kInk);
    picture.Write(kLeft + (width - WidthOf(across)) / 2, picture.height - 22, across, kInk);
  }

  void MarkAcross(const std::vector<double>& edges) {
    for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
      const std::int64_t x = kLeft + std::llround(share * static_cast<double>(width - 1));
      const std::string label = Number((1 - share) * edges.front() + share * edges.back());
      picture.Fill(x, kTop + height, 1, kTick, kInk);
      picture.Write(x - WidthOf(label) / 2, kTop + height + 2 * kTick, label, kInk);
    }
  }

  void MarkUp(double share, double value) {
    const std::int64_t y = kTop + std::llround((1 - share) * static_cast<double>(height));
    picture.Fill(kLeft - kTick, y, kTick, 1, kInk);
    picture.Write(kLeft - 2 * kTick - WidthOf(Number(value)), y - Picture::kLetterHeight / 2, Number(value), kInk);
  }

  std::int64_t width;
  std::int64_t height;
  Picture picture;
};

}  // namespace

Picture Plot(const Histogram& histogram) {
  const std::vector<std::uint64_t>& counts = histogram.counts;
  const auto most = static_cast<double>(*std::max_element(counts.begin(), counts.end()));
  Chart chart(768, 400, "VOXELS IN EACH BIN", "VALUE");
  chart.MarkAcross(histogram.edges);
  for (int decade = 0; std::pow(10, decade) <= most; ++decade) {
    chart.MarkUp(Level(std::pow(10, decade), most), std::pow(10, decade));
  }
  for (std::int64_t x = 0; x < chart.width; ++x) {
    const auto [first, end] = BinsAt(x, chart.width, counts.size());
    const auto count = static_cast<double>(*std::max_element(counts.begin() + first, counts.begin() + end));
    const std::int64_t bar = std::llround(Level(count, most) * static_cast<double>(chart.height));
    chart.picture.Fill(kLeft + x, kTop + chart.height - bar, 1, bar, kBar);
  }
  return std::move(chart.picture);
}

Picture Plot(const JointHistogram& histogram) {
  const std::vector<std::uint64_t>& counts = histogram.counts;
  const auto most = static_cast<double>(*std::max_element(counts.begin(), counts.end()));
  Chart chart(512, 512, "SECOND IMAGE     MUTUAL INFORMATION " + Number(histogram.information.mutual) + " NATS",
              "FIRST IMAGE");
  chart.MarkAcross(histogram.edges[0]);
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    chart.MarkUp(share, (1 - share) * histogram.edges[1].front() + share * histogram.edges[1].back());
  }
  for (std::int64_t x = 0; x < chart.width; ++x) {
    const auto [firstRow, endRow] = BinsAt(x, chart.width, histogram.Bins(0));
    for (std::int64_t y = 0; y < chart.height; ++y) {
      const auto [first, end] = BinsAt(y, chart.height, histogram.Bins(1));
      std::uint64_t count = 0;
      for (std::int64_t row = firstRow; row < endRow; ++row) {
        const auto cells = counts.begin() + row * static_cast<std::int64_t>(histogram.Bins(1));
        count = std::max(count, *std::max_element(cells + first, cells + end));
      }
      const auto level = static_cast<float>(Level(static_cast<double>(count), most));
      chart.picture.Set(kLeft + x, kTop + chart.height - 1 - y, {1 - 2 * level, 1 - 1.3F * level, 1 - 0.8F * level});
    }
  }
  return std::move(chart.picture);
}

}  // namespace cudafilters::cli
