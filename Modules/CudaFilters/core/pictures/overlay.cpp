#include "core/pictures/overlay.h"

#include <algorithm>

#include "core/base/host/parallel_for.h"
#include "core/image/fill.h"
#include "core/pictures/panels.h"
#include "core/pictures/slices.h"

namespace cudafilters {
namespace {

constexpr Colour kLeftOutColour{0.35F, 0.45F, 1};

using Panel = std::vector<float>;  // NaN outside the image.

// From 0 for black to 1 for white.
Panel GreyOf(Panel panel, bool isCt) {
  std::transform(panel.begin(), panel.end(), panel.begin(), isCt ? kSoftTissueWindow : GreyWindow::Of(panel));
  return panel;
}

// What edges are found in. A CT's organs count as much as its lungs and bones.
Panel ContrastOf(Panel panel, bool isCt) {
  const GreyWindow window = GreyWindow::Of(panel);
  for (float& value : panel) {
    value = window(value) + (isCt ? kSoftTissueWindow(value) : 0);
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

// 1 where the registration left out an image's blank as missing data, and 0 elsewhere.
Panel LeftOut(const Panel& panel, const Blank& blank, const Affine& toIndex) {
  Panel marks(panel.size());
  for (std::int64_t i = 0; i < kPanelSide * kPanelSide; ++i) {
    const bool missing = blank.IsMissingAt(toIndex(ToVec3({i % kPanelSide, i / kPanelSide, 0})));
    marks[i] = missing && IsBlank(panel[i], blank.value) ? 1 : 0;
  }
  return marks;
}

void Paint(Picture& picture, std::int64_t column, std::int64_t row, const Panel& grey, const Panel& edges,
           const Panel& leftOut) {
  for (std::int64_t i = 0; i < kPanelSide * kPanelSide; ++i) {
    const std::int64_t x = column * kPanelSide + i % kPanelSide;
    const std::int64_t y = row * kPanelPitch + kCaptionHeight + i / kPanelSide;
    const float under = std::isnan(grey[i]) ? 0 : grey[i];
    picture.Set(x, y, {under, under, under});
    picture.Set(x, y, kLeftOutColour, 0.3F * leftOut[i]);
    picture.Set(x, y, kMovingColour, edges[i]);
  }
}

void MarkSides(Picture& picture, std::int64_t column, std::int64_t row, const std::string& sides) {
  if (sides.empty()) {
    return;
  }
  constexpr Colour kSideColour{0.45F, 0.85F, 1};
  const std::int64_t y = row * kPanelPitch + kCaptionHeight + kPanelSide / 2;
  picture.Write(column * kPanelSide + kInset, y, sides.substr(0, 1), kSideColour);
  picture.Write((column + 1) * kPanelSide - kInset, y, sides.substr(1, 1), kSideColour, Anchor::Right);
}

}  // namespace

Picture DrawOverlay(const ImageView& fixed, const ImageView& moving, const RegistrationResult& result) {
  const std::vector<ViewingPlane> planes = PlanesThrough(fixed.geometry);
  const auto count = static_cast<std::int64_t>(planes.size());
  Picture picture(kPanelSide * count, 2 * kPanelPitch + kCaptionHeight);
  const Host host{ResolveThreads(0)};
  const double side = 1.12 * FieldOfView(fixed.geometry);  // With room for the marks.
  const bool fixedIsCt = IsCt(fixed);
  const bool movingIsCt = IsCt(moving);
  const TransformChain initial = result.settings.initial;
  std::vector<Panel> panels(3 * count);  // The rows of edges before and after, and then the grey under both.
  std::vector<Panel> leftOut(panels.size());
  ParallelFor(host, 3 * count, [&](std::int64_t i) {
    const Geometry grid =
        planes[i % count].Regridded({kPanelSide, kPanelSide, 1}, {{side / kPanelSide, side / kPanelSide, 1}});
    const bool isFixed = i >= 2 * count;
    const Panel cut =
        isFixed ? CutSlices(fixed, {}, grid) : CutSlices(moving, i < count ? initial : result.chain, grid);
    const Affine toIndex =
        isFixed ? fixed.geometry.PhysicalToIndex() : moving.geometry.PhysicalToIndex() * result.transform;
    leftOut[i] = LeftOut(cut, isFixed ? result.fixed.blank : result.moving.blank, toIndex * grid.IndexToPhysical());
    panels[i] = isFixed ? GreyOf(cut, fixedIsCt) : EdgesOf(ContrastOf(cut, movingIsCt));
  });
  ParallelFor(host, 2 * count, [&](std::int64_t i) {
    const std::int64_t under = 2 * count + i % count;
    std::transform(leftOut[i].begin(), leftOut[i].end(), leftOut[under].begin(), leftOut[i].begin(),
                   [&](float own, float fixedOwn) { return i < count ? 0 : std::max(own, fixedOwn); });
    Paint(picture, i % count, i / count, panels[under], panels[i], leftOut[i]);
  });
  for (const int row : {0, 1}) {
    for (std::int64_t column = 0; column < count; ++column) {
      const ViewingPlane& plane = planes[column];
      DrawCaption(picture, column, row,
                  Concat(row == 0 ? "Before" : "After", plane.name.empty() ? "" : ", ", plane.name),
                  row == 1 && result.verdict.Doubtful());
      MarkSides(picture, column, row, plane.sides);
    }
    DrawScaleBar(picture, 0, row, side, " mm");
  }
  const std::int64_t y = 2 * kPanelPitch + kCaptionBaseline;
  picture.Write(kInset, y, "Moving edges", kMovingColour);
  picture.Write(kInset + 115, y, fixedIsCt ? "Fixed CT, W 400 L 40" : "Fixed image", kCaptionColour);
  if (result.fixed.missingVoxels + result.moving.missingVoxels > 0) {
    picture.Write(picture.width - kInset, y, "Left out", kLeftOutColour, Anchor::Right);
  }
  return picture;
}

}  // namespace cudafilters
