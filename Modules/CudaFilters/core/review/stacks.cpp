#include "core/review/stacks.h"

#include <algorithm>
#include <map>

#include "core/base/host/parallel_for.h"
#include "core/image/fill.h"
#include "core/pictures/chart.h"
#include "core/pictures/slices.h"
#include "core/resampling/transform_points.h"

namespace cudafilters::review {
namespace {

using report::Json;
using Values = std::vector<float>;

// A CT's bytes run straight between these pairs of Hounsfield units and a byte. Soft tissue gets most of them, and
// the page can still show lung and bone.
constexpr std::array<std::array<float, 2>, 4> kCtCurve{{{-1024, 0}, {-160, 72}, {240, 216}, {1500, 255}}};

float CtByte(float value) {
  std::size_t knot = 1;
  while (knot + 1 < kCtCurve.size() && value > kCtCurve[knot][0]) {
    ++knot;
  }
  const auto [from, first] = kCtCurve[knot - 1];
  const auto [to, last] = kCtCurve[knot];
  return first + (value - from) / (to - from) * (last - first);
}

// Slices on the image's own, evenly spaced, with one at the centre.
Geometry StackGrid(const ViewingPlane& plane, double pixel, std::int64_t mostSlices) {
  const Geometry& voxels = plane.grid;
  const std::int64_t stride = DivideUp(voxels.size[2], mostSlices);
  Index3 size{0, 0, (voxels.size[2] - 1) / 2 / stride * 2 + 1};
  Vec3 spacing{{0, 0, static_cast<double>(stride) * voxels.spacing[2]}};
  for (int axis = 0; axis < 2; ++axis) {
    const double length = static_cast<double>(voxels.size[axis]) * voxels.spacing[axis];
    size[axis] = std::max<std::int64_t>(std::llround(length / pixel), 2);
    spacing[axis] = length / static_cast<double>(size[axis]);
  }
  Geometry grid = plane.Regridded(size, spacing);
  if (voxels.size[2] % 2 == 0) {
    grid.origin = grid.origin + 0.5 * voxels.spacing[2] * Column(grid.direction, 2);
  }
  return grid;
}

Geometry Coarser(const Geometry& grid, std::int64_t factor) {
  return grid.Resized({DivideUp(grid.size[0], factor), DivideUp(grid.size[1], factor), grid.size[2]});
}

struct Stack {
  Geometry grid;
  Values values;
};

using Stacks = std::map<std::string, Stack>;

void CutDeformation(Stacks& stacks, const TransformChain& deformation, const Geometry& grid) {
  Context context;
  context.backend = Backend::Host;
  context.threads = 1;
  Stack& jacobian = stacks["jacobian"] = {Coarser(grid, 3), {}};
  jacobian.values.resize(jacobian.grid.Voxels());
  MapJacobian(deformation, MutableViewOf(jacobian.values.data(), jacobian.grid), context);

  const Geometry nodes = Coarser(grid, 5);
  const Affine place = nodes.IndexToPhysical();
  std::vector<Vec3> points;
  for (std::int64_t i = 0; i < nodes.Voxels(); ++i) {
    points.push_back(place(ToVec3(IndexAt(i, nodes.size))));
  }
  const std::vector<Vec3> moved = TransformPoints(deformation, points, context);
  for (const int axis : {0, 1}) {
    Stack& shifts = stacks[axis == 0 ? "right" : "down"] = {nodes, {}};
    for (std::size_t i = 0; i < points.size(); ++i) {
      shifts.values.push_back(static_cast<float>(Dot(moved[i] - points[i], Column(grid.direction, axis))));
    }
  }
}

Stacks CutLayers(const Layers& layers, const Geometry& grid) {
  Stacks stacks{{"warped", {grid, CutSlices(layers.warped, {}, grid)}}};
  if (layers.fixed) {
    stacks["fixed"] = {grid, CutSlices(*layers.fixed, {}, grid)};
  }
  if (layers.error) {
    stacks["error"] = {Coarser(grid, 3), CutSlices(*layers.error, {}, Coarser(grid, 3))};
  }
  if (layers.deformation) {
    CutDeformation(stacks, *layers.deformation, grid);
  }
  for (const ImageView& labels : layers.labels) {
    Values& merged = stacks.try_emplace("labels", Stack{grid, Values(grid.Voxels())}).first->second.values;
    const Values cut = CutSlices(labels, {}, grid, Interpolation::Label);
    std::transform(merged.begin(), merged.end(), cut.begin(), merged.begin(),
                   [](float earlier, float label) { return earlier > 0 ? earlier : label; });
  }
  return stacks;
}

// A sample of a layer's values in every plane.
Values SampleOf(const std::vector<Stacks>& planes, const std::string& layer) {
  Values sample;
  for (const Stacks& stacks : planes) {
    const Values& values = stacks.at(layer).values;
    for (std::size_t i = 0; i < values.size(); i += 1 + values.size() / 100'000) {
      sample.push_back(values[i]);
    }
  }
  return sample;
}

using ToByte = std::function<float(float)>;

// How each layer's values become bytes. The page reads the way back from `scales`.
std::map<std::string, ToByte> CodesOf(const Layers& layers, const std::vector<Stacks>& planes, Json& scales) {
  std::map<std::string, ToByte> codes;
  const auto addImage = [&](const char* layer, const ImageView& image) {
    if (IsCt(image)) {
      scales[layer] = kCtCurve;
      codes[layer] = CtByte;
    } else {
      codes[layer] = [window = GreyWindow::Of(SampleOf(planes, layer))](float value) { return 255 * window(value); };
    }
  };
  addImage("warped", layers.warped);
  if (layers.fixed) {
    addImage("fixed", *layers.fixed);
  }
  if (layers.error) {
    // At least two voxels, so that a small error does not look alarming.
    const Vec3& spacing = layers.warped.geometry.spacing;
    const double most = RoundStep(
        std::max<double>(GreyWindow::Of(SampleOf(planes, "error")).high, 2 * std::min(spacing[0], spacing[1])));
    scales["error"] = most;
    codes["error"] = [most](float mm) { return 1 + static_cast<float>(std::min(mm / most, 1.0) * 63); };
  }
  if (layers.deformation) {
    float most = 1e-6F;
    for (const Stacks& stacks : planes) {
      for (const char* layer : {"right", "down"}) {
        for (const float shift : stacks.at(layer).values) {
          most = std::max(most, std::abs(shift));
        }
      }
    }
    scales["shift"] = most;
    codes["right"] = codes["down"] = [most](float mm) { return 128 + 127 * mm / most; };
    codes["jacobian"] = [](float ratio) { return ratio > 0 ? 33 + 16 * std::clamp(std::log2(ratio), -2.F, 2.F) : 0; };
  }
  codes["labels"] = [](float label) { return label > 0 ? 1 + std::fmod(std::ceil(label) - 1, 255.F) : 0; };
  return codes;
}

Raster SliceOf(const Stack& stack, std::int64_t slice, const ToByte& code) {
  Raster raster{stack.grid.size[0], stack.grid.size[1]};
  raster.bytes.resize(raster.width * raster.height);
  const auto first = stack.values.begin() + slice * raster.width * raster.height;
  std::transform(first, first + raster.width * raster.height, raster.bytes.begin(), [&](float value) {
    const float byte = code(value);
    return static_cast<std::uint8_t>(byte > 0 ? std::min(byte, 255.F) + 0.5F : 0);
  });
  return raster;
}

}  // namespace

void AddStacks(Json& entry, const Layers& layers, std::size_t results, const Codecs& codecs) {
  const Geometry& image = layers.warped.geometry;
  const std::vector<ViewingPlane> planes = PlanesThrough(image);
  const bool few = results <= 25;
  const double pixels = (few ? 448 : 288) * (planes.size() == 1 ? 3 : 1);
  std::vector<Stacks> cuts(planes.size());
  ParallelFor(Host{ResolveThreads(0)}, static_cast<std::int64_t>(planes.size()), [&](std::int64_t i) {
    const Vec3& spacing = planes[i].grid.spacing;
    const double pixel = std::max(FieldOfView(image) / pixels, std::min(spacing[0], spacing[1]) / 3);
    cuts[i] = CutLayers(layers, StackGrid(planes[i], pixel, few ? 25 : 15));
  });

  const std::map<std::string, ToByte> codes = CodesOf(layers, cuts, entry["scales"]);
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const Geometry& voxels = planes[i].grid;
    const Geometry& grid = cuts[i].at("warped").grid;
    Json slices = Json::array();
    for (std::int64_t slice = 0; slice < grid.size[2]; ++slice) {
      const Vec3 index = voxels.PhysicalToIndex()(grid.IndexToPhysical()(ToVec3({0, 0, slice})));
      Json images{{"number", std::llround(index[2]) + 1}};
      for (const auto& [layer, stack] : cuts[i]) {
        images[layer] = codecs.encode(SliceOf(stack, slice, codes.at(layer)), layer != "fixed" && layer != "warped");
      }
      slices.push_back(std::move(images));
    }
    entry["planes"].push_back({{"name", planes[i].name},
                               {"sides", planes[i].sides},
                               {"width", static_cast<double>(voxels.size[0]) * voxels.spacing[0]},
                               {"height", static_cast<double>(voxels.size[1]) * voxels.spacing[1]},
                               {"count", voxels.size[2]},
                               {"slices", std::move(slices)}});
  }
}

}  // namespace cudafilters::review
