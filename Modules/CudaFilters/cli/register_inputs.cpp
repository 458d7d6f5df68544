#include "cli/register_inputs.h"

#include "core/formats/fields.h"
#include "core/image/grids.h"
#include "core/image/interpolation.h"
#include "core/sets/label_checks.h"
#include "core/sets/segments.h"
#include "io/point_file.h"
#include "io/point_pairs.h"

namespace cudafilters::cli {
namespace {

std::optional<io::Image> ReadMask(const std::optional<std::string>& path, const char* role) {
  return path ? std::optional(io::ReadImage({*path, role})) : std::nullopt;
}

std::optional<ImageView> ViewOfMask(const std::optional<io::Image>& mask) {
  return mask ? std::optional(mask->view()) : std::nullopt;
}

// A picture's dots per inch make its pixels far smaller than the millimetres that points are taken in.
void RefusePixels(const io::PointList& list, const std::string& path, const io::Image& image) {
  const Geometry& grid = image.geometry;
  const auto count = [&](const Affine& toIndex) {
    return static_cast<std::size_t>(std::count_if(list.points.begin(), list.points.end(), [&](const Vec3& point) {
      return IsInside(toIndex({{point[0], point[1], 0}}), grid.size);
    }));
  };
  if (IsPictureGrid(grid) && 2 * count(grid.PhysicalToIndex()) < list.points.size() &&
      count({}) == list.points.size()) {
    throw InputError(Concat("The point file '", path, "' seems to count pixels, but '", image.name, "' has pixels of ",
                            grid.spacing[0], " mm; give the points in millimetres."));
  }
}

}  // namespace

RegisterInputs::RegisterInputs(const RegisterOptions& options, io::ImagesAhead pair)
    : fixed(pair.Next()),
      moving(pair.Next()),
      fixedMask(ReadMask(options.fixedMask, "The fixed mask")),
      movingMask(ReadMask(options.movingMask, "The moving mask")),
      settings(options.settings) {
  const int dimension = fixed.geometry.dimension;
  settings.search = LowerCase(options.initial) == "search";
  if (!settings.search && LowerCase(options.initial) != "header") {
    otherFiles.push_back(options.initial);
    StartFrom(io::ReadStart(options.initial, dimension, "The initial transform", options.backend), settings);
  }
  for (const auto& [fixedPath, movingPath, weight] : options.channels) {
    channels.push_back(
        {io::ReadImage({fixedPath, "The fixed channel"}), io::ReadImage({movingPath, "The moving channel"}), weight});
  }
  const auto requireDimension = [&](int found, const std::string& subject) {
    if (found != moving.geometry.dimension) {
      throw InputError(Concat(subject, " is ", found, "D but the moving image is ", moving.geometry.dimension,
                              "D; give one in the moving image's space."));
    }
  };
  const auto readPoints = [&](const std::string& path, const io::Image& image) {
    io::PointList list = io::ReadPoints(path);
    // Slicer gives the points of a 2D image three coordinates.
    requireDimension(std::min(list.dimension, moving.geometry.dimension), "The point file '" + path + "'");
    RefusePixels(list, path, image);
    return list;
  };
  if (options.landmarks) {
    const auto& [first, second] = *options.landmarks;
    otherFiles.insert(otherFiles.end(), {first, second});
    landmarks = io::PairLandmarks(readPoints(first, fixed), readPoints(second, moving));
  }
  if (options.guideLabels) {
    guideLabels = ChannelImages{io::ReadImage({options.guideLabels->first, "The fixed guide"}),
                                io::ReadImage({options.guideLabels->second, "The moving guide"}), 1};
    RequireSameLabels(guideLabels->fixed.layout.segments, guideLabels->moving.layout.segments);
  }
  for (const std::string& path : options.labels) {
    labels.push_back(io::ReadWholeImage(path, "The label map"));
    requireDimension(labels.back().geometry.dimension, "The label map '" + path + "'");
    RequireLabelsOn(moving.view(), "the moving image", labels.back().view(), 0, {});
  }
  for (const std::string& path : options.points) {
    points.push_back(readPoints(path, moving));
  }
}

ImagePair RegisterInputs::Pair() const {
  ImagePair pair{fixed.view(), moving.view(), ViewOfMask(fixedMask), ViewOfMask(movingMask)};
  for (const ChannelImages& channel : channels) {
    pair.channels.push_back({channel.fixed.view(), channel.moving.view(), channel.weight});
  }
  pair.landmarks = landmarks;
  if (guideLabels) {
    pair.guideLabels = Channel{guideLabels->fixed.view(), guideLabels->moving.view()};
  }
  return pair;
}

io::Image RegisterInputs::NewWarped() const {
  return {fixed.geometry, moving.type(), formats::InSpaceOf(fixed.layout, formats::Realigned(moving.layout, false))};
}

std::vector<std::string> RegisterInputs::Paths() const {
  std::vector<std::string> paths = otherFiles;
  paths.insert(paths.end(),
               {fixed.name, moving.name, fixedMask ? fixedMask->name : "", movingMask ? movingMask->name : ""});
  if (guideLabels) {
    paths.insert(paths.end(), {guideLabels->fixed.name, guideLabels->moving.name});
  }
  for (const ChannelImages& channel : channels) {
    paths.insert(paths.end(), {channel.fixed.name, channel.moving.name});
  }
  for (const io::Image& map : labels) {
    paths.push_back(map.name);
  }
  for (const io::PointList& list : points) {
    paths.push_back(list.name);
  }
  return paths;
}

}  // namespace cudafilters::cli
