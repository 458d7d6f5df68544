#include "cli/histogram_plot.h"

#include <algorithm>
#include <iomanip>

#include "core/pictures/chart.h"

namespace cudafilters::cli {
namespace {

// The bins that a pixel touches: the first, and the one after the last.
std::pair<std::int64_t, std::int64_t> BinsAt(std::int64_t pixel, std::int64_t pixels, std::size_t bins) {
  const auto count = static_cast<std::int64_t>(bins);
  const std::int64_t first = pixel * count / pixels;
  return {first, std::max((pixel + 1) * count / pixels, first + 1)};
}

Picture PaperAround(const PixelBox& box, std::int64_t rightMargin) {
  Picture picture(box.left + box.width + rightMargin, box.top + box.height + 62);
  picture.Fill(0, 0, picture.width, picture.height, kPaper);
  return picture;
}

ChartAxis CountAxis(const std::vector<std::uint64_t>& counts) {
  return ChartAxis::OfCounts(static_cast<double>(*std::max_element(counts.begin(), counts.end())));
}

ChartAxis ValueAxis(const std::vector<double>& edges) {
  return ChartAxis::Between(edges.front(), edges.back());
}

}  // namespace

Picture Plot(const Histogram& histogram) {
  constexpr PixelBox kBox{120, 44, 768, 400};
  Picture picture = PaperAround(kBox, 50);
  const ChartAxis up = CountAxis(histogram.counts);
  Chart chart(picture, kBox, ValueAxis(histogram.edges), up);
  chart.DrawRules();
  for (std::size_t bin = 0; bin < histogram.counts.size(); ++bin) {
    if (const auto count = static_cast<double>(histogram.counts[bin]); count > 0) {
      chart.DrawBar(histogram.edges[bin], histogram.edges[bin + 1], up.low, std::log10(count), {0.15F, 0.4F, 0.7F});
    }
  }
  chart.DrawAxes("Value", "Voxels in each bin");
  return picture;
}

Picture Plot(const JointHistogram& histogram) {
  constexpr PixelBox kBox{100, 44, 512, 512};
  Picture picture = PaperAround(kBox, 160);
  const ChartAxis levels = CountAxis(histogram.counts);
  for (std::int64_t x = 0; x < kBox.width; ++x) {
    const auto [firstRow, endRow] = BinsAt(x, kBox.width, histogram.Bins(0));
    for (std::int64_t y = 0; y < kBox.height; ++y) {
      const auto [first, end] = BinsAt(y, kBox.height, histogram.Bins(1));
      std::uint64_t count = 0;
      for (std::int64_t row = firstRow; row < endRow; ++row) {
        const auto cells = histogram.counts.begin() + row * static_cast<std::int64_t>(histogram.Bins(1));
        count = std::max(count, *std::max_element(cells + first, cells + end));
      }
      if (count > 0) {
        picture.Set(kBox.left + x, kBox.top + kBox.height - 1 - y,
                    Shade(levels.Share(std::log10(static_cast<double>(count)))));
      }
    }
  }
  Chart(picture, kBox, ValueAxis(histogram.edges[0]), ValueAxis(histogram.edges[1]))
      .DrawAxes("First image", "Second image");
  const std::int64_t right = kBox.left + kBox.width;
  picture.Write(right, kBox.top - 12,
                Concat("Mutual information ", std::setprecision(3), histogram.information.mutual, " nats"), kInk,
                Anchor::Right);
  picture.Write(right + 30, kBox.top - 12, "Voxels", kInk);
  DrawColourBar(picture, {right + 30, kBox.top, 14, kBox.height}, levels, kInk);
  return picture;
}

}  // namespace cudafilters::cli
