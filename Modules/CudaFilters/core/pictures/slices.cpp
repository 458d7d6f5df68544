#include "core/pictures/slices.h"

#include <algorithm>

namespace cudafilters {

Geometry ViewingPlane::Regridded(const Index3& size, const Vec3& spacing) const {
  Geometry other = grid;
  other.size = size;
  other.spacing = spacing;
  other.origin = other.origin + (grid.Centre() - other.Centre());
  return other;
}

std::vector<ViewingPlane> PlanesThrough(const Geometry& image) {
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

  std::vector<ViewingPlane> planes;
  const auto add = [&](const char* name, const char* sides, const std::array<int, 3>& lps, double sign) {
    Geometry grid;
    grid.dimension = image.dimension;
    for (int axis = 0; axis < 3; ++axis) {
      grid.size[axis] = image.size[axisFor[lps[axis]]];
      grid.spacing[axis] = image.spacing[axisFor[lps[axis]]];
    }
    grid.direction = Transposed({{along(lps[0]), sign * along(lps[1]), along(lps[2])}});
    grid.origin = image.Centre() - grid.Centre();
    if (grid.size[0] > 1 && grid.size[1] > 1) {
      planes.push_back(image.dimension == 2 ? ViewingPlane{"", "", grid} : ViewingPlane{name, sides, grid});
    }
  };
  add("axial", "RLAP", {0, 1, 2}, 1);
  add("coronal", "RLSI", {0, 2, 1}, -1);
  add("sagittal", "APSI", {1, 2, 0}, -1);
  return planes;
}

double FieldOfView(const Geometry& image) {
  double side = 0;
  for (int axis = 0; axis < 3; ++axis) {
    side = std::max(side, image.size[axis] > 1 ? static_cast<double>(image.size[axis]) * image.spacing[axis] : 0);
  }
  return side;
}

std::vector<float> CutSlices(const ImageView& image, const TransformChain& transform, const Geometry& grid,
                             Interpolation interpolation) {
  std::vector<float> values(grid.Voxels());
  Context context;
  context.backend = Backend::Host;
  context.threads = 1;  // Callers cut several side by side.
  Resample(image, MutableViewOf(values.data(), grid), {transform, interpolation, kNaN}, context);
  return values;
}

GreyWindow GreyWindow::Of(std::vector<float> values) {
  values.erase(std::remove_if(values.begin(), values.end(), [](float v) { return !std::isfinite(v); }), values.end());
  if (values.empty()) {
    return {};
  }
  const auto quantile = [&](double share) {
    const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), at, values.end());
    return *at;
  };
  GreyWindow window{quantile(0.005), quantile(0.995)};
  window.high = window.high > window.low ? window.high : quantile(1);
  values.erase(std::remove_if(values.begin(), values.end(), [&](float v) { return window(v) < 0.1F; }), values.end());
  if (const float typical = values.empty() ? 1 : window(quantile(0.5)); typical < 0.5F) {
    window.gamma = std::max(std::log(0.5F) / std::log(typical), 0.65F);
  }
  return window;
}

float GreyWindow::operator()(float value) const {
  if (!std::isfinite(value)) {
    return kNaN;
  }
  return high > low ? std::pow(std::clamp((value - low) / (high - low), 0.F, 1.F), gamma) : 0;
}

}  // namespace cudafilters
