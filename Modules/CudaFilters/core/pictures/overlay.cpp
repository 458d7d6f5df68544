#include "core/pictures/overlay.h"

#include <algorithm>

#include "core/base/host/parallel_for.h"
#include "core/resampling/resample.h"

#include "core/pictures/panels.h"

namespace cudafilters {
namespace {

constexpr Colour kEdge{1, 0.55F, 0.1F};

using Panel = std::vector<float>;  // NaN outside the image.

struct Plane {
  std::string name;
  Geometry grid;
};

// Planes follow the fixed image's own axes, each matched to the nearest anatomical one, in radiological orientation.
std::vector<Plane> PlanesThrough(const Geometry& image) {
  std::array<int, 3> order{0, 1, 2};
  std::array<int, 3> axisFor = order;
  const auto fit = [&](const std::array<int, 3>& axes) {
    return std::abs(image.direction[0][axes[0]]) + std::abs(image.direction[1][axes[1]]) +
           std::abs(image.direction[2][axes[2]]);
  };
  while (std::next_permutation(order.begin(), order.end())) {
    axisFor = fit(order) > fit(axisFor) ? order : axisFor;
  }
  const auto along = [&](int lps) {
    return (image.direction[lps][axisFor[lps]] < 0 ? -1 : 1) * Column(image.direction, axisFor[lps]);
  };
  double extent = 0;
  for (int axis = 0; axis < 3; ++axis) {
    extent = std::max(extent, static_cast<double>(image.size[axis] - 1) * image.spacing[axis]);
  }

  std::vector<Plane> planes;
  const auto add = [&](const char* name, int across, int upright, double sign) {
    if (image.size[axisFor[across]] == 1 || image.size[axisFor[upright]] == 1) {
      return;
    }
    const Vec3 right = along(across);
    const Vec3 down = sign * along(upright);
    Geometry grid;
    grid.size = {kPanelSide, kPanelSide, 1};
    grid.spacing = (extent / kPanelSide) * grid.spacing;
    grid.direction = Transposed({{right, down, Cross(right, down)}});
    grid.origin = image.Centre() - grid.Centre();
    planes.push_back({image.dimension == 2 ? "" : name, grid});
  };
  add("AXIAL", 0, 1, 1);
  add("CORONAL", 0, 2, -1);
  add("SAGITTAL", 1, 2, -1);
  return planes;
}

// One plane of an image, scaled so that all but its extremes lie between 0 and 1.
Panel Cut(const ImageView& image, const TransformChain& transform, const Geometry& grid) {
  Panel panel(grid.Voxels());
  Context context;
  context.backend = Backend::Host;
  context.threads = 1;  // The panels are cut side by side.
  Resample(image, MutableViewOf(panel.data(), grid), {transform, Interpolation::Linear, kNaN}, context);
  Panel values;
  std::copy_if(panel.begin(), panel.end(), std::back_inserter(values), [](float v) { return std::isfinite(v); });
  if (values.empty()) {
    return panel;
  }
  const auto quantile = [&](double share) {
    const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), at, values.end());
    return *at;
  };
  const float low = quantile(0.005);
  const float high = quantile(0.995) > low ? quantile(0.995) : quantile(1);
  for (float& value : panel) {
    value = std::isfinite(value) ? (high > low ? std::clamp((value - low) / (high - low), 0.F, 1.F) : 0) : kNaN;
  }
  return panel;
}

// How strongly to draw each pixel as an edge: the ridges of the smoothed gradient's magnitude.
Panel EdgesOf(Panel panel) {
  const std::int64_t begin = kPanelSide + 1;
  const std::int64_t end = kPanelSide * kPanelSide - begin;
  for (std::int64_t row = 0; row < kPanelSide; ++row) {
    panel[row * kPanelSide] = kNaN;  // Keeps the end of one row from meeting the start of the next.
  }
  for (const std::int64_t step :
       {std::int64_t{1}, kPanelSide, std::int64_t{1}, kPanelSide, std::int64_t{1}, kPanelSide}) {
    const Panel before = panel;
    for (std::int64_t i = begin; i < end; ++i) {
      panel[i] = (before[i - step] + before[i] + before[i + step]) / 3;
    }
  }
  Panel strength(panel.size());
  std::vector<std::int64_t> across(panel.size());
  float strongest = 0;
  for (std::int64_t i = begin; i < end; ++i) {
    const float dx = panel[i + 1] - panel[i - 1];
    const float dy = panel[i + kPanelSide] - panel[i - kPanelSide];
    strength[i] = std::sqrt(dx * dx + dy * dy);
    across[i] = std::abs(dx) > std::abs(dy) ? 1 : kPanelSide;
    strongest = std::max(strongest, strength[i]);
  }
  Panel edges(panel.size());
  for (std::int64_t i = begin; i < end; ++i) {
    if (strength[i] > strength[i - across[i]] && strength[i] >= strength[i + across[i]]) {
      edges[i] = std::clamp(6 * strength[i] / strongest - 0.6F, 0.F, 1.F);
    }
  }
  return edges;
}

void Paint(Picture& picture, std::int64_t left, std::int64_t top, const Panel& grey, const Panel& edges) {
  for (std::int64_t i = 0; i < kPanelSide * kPanelSide; ++i) {
    const float under = std::isnan(grey[i]) ? 0 : std::pow(grey[i], 0.75F);
    Colour colour{};
    for (int channel = 0; channel < 3; ++channel) {
      colour[channel] = under + edges[i] * (kEdge[channel] - under);
    }
    picture.Set(left + i % kPanelSide, top + i / kPanelSide, colour);
  }
}

}  // namespace

Picture DrawOverlay(const ImageView& fixed, const ImageView& moving, const RegistrationResult& result) {
  const std::vector<Plane> planes = PlanesThrough(fixed.geometry);
  constexpr std::int64_t kRow = kCaptionHeight + kPanelSide;
  Picture picture(kPanelSide * static_cast<std::int64_t>(planes.size()), 2 * kRow + kCaptionHeight);
  const Host host{ResolveThreads(0)};
  const auto count = static_cast<std::int64_t>(planes.size());
  const TransformChain initial = result.settings.initial;
  std::vector<Panel> panels(3 * count);  // The rows of edges before and after, and then the grey under both.
  ParallelFor(host, 3 * count, [&](std::int64_t i) {
    const Geometry& grid = planes[i % count].grid;
    panels[i] = i < 2 * count ? EdgesOf(Cut(moving, i < count ? initial : result.chain, grid)) : Cut(fixed, {}, grid);
  });
  ParallelFor(host, 2 * count, [&](std::int64_t i) {
    Paint(picture, i % count * kPanelSide, i / count * kRow + kCaptionHeight, panels[2 * count + i % count], panels[i]);
  });
  std::int64_t left = 0;
  for (const Plane& plane : planes) {
    picture.Write(left + kInset, kInset, "BEFORE  " + plane.name, kCaptionColour);
    const std::int64_t end = picture.Write(left + kInset, kRow + kInset, "AFTER  " + plane.name, kCaptionColour);
    picture.Write(end, kRow + kInset, result.verdict.Doubtful() ? "  DOUBTFUL" : "", {1, 0.3F, 0.3F});
    left += kPanelSide;
  }
  picture.Write(picture.Write(kInset, 2 * kRow + kInset, "FIXED IMAGE  ", kCaptionColour), 2 * kRow + kInset,
                "MOVING EDGES", kEdge);
  return picture;
}

}  // namespace cudafilters
