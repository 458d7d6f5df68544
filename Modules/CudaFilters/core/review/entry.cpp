#include <algorithm>
#include <fstream>

#include "core/base/names.h"
#include "core/formats/reading.h"
#include "core/image/grids.h"
#include "core/image/masked_image.h"
#include "core/report/outputs.h"
#include "core/review/stacks.h"

namespace cudafilters::review {
namespace {

namespace fs = std::filesystem;

using report::Json;

constexpr int kKnownReportVersion = 1;

Json ReportIn(const fs::path& folder) {
  const fs::path path = folder / outputs::kReport;
  if (std::error_code absent; !fs::is_regular_file(path, absent)) {
    throw InputError(Concat("'", folder.string(), "' is not a folder with a ", outputs::kReport,
                            "; give result folders of register, stabilize, align, template or fuse."));
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw InputError(Concat("'", path.string(), "' cannot be opened; check its rights."));
  }
  Json report = Json::parse(file, nullptr, false);
  if (!report.contains("cudafilters") || !report.contains("verdict") || !report.contains("version")) {
    throw InputError(Concat("'", path.string(), "' is damaged or another program's; leave its folder out."));
  }
  if (report["version"] != kKnownReportVersion) {
    throw InputError(Concat("'", path.string(), "' is of a later format; review it with the release that wrote it."));
  }
  return report;
}

// Entries are sorted by their status, then by the figure that judges them, and then by its value, which rises with the
// quality. Unlike figures do not compare.
enum class Figure { Structure, SharedInformation, Correlation, Residual, Group, Confidence };

Json NewEntry(const std::string& status, const std::string& message) {
  const std::array<std::string, 4> order{"doubtful", "failed", "unfinished", "aligned"};
  return {{"version", kVersion},
          {"id", status},
          {"kind", ""},
          {"status", status},
          {"message", message},
          {"rank", Json::array({std::find(order.begin(), order.end(), status) - order.begin()})},
          {"facts", Json::array()},
          {"notes", Json::array()},
          {"planes", Json::array()},
          {"scales", Json::object()}};
}

// A report names an input as it was typed, in a working folder that it does not know, and both may have moved since.
std::vector<fs::path> PlacesOf(const fs::path& name, const fs::path& folder) {
  std::vector<fs::path> places;
  const auto addAbove = [&](const fs::path& relative) {
    for (fs::path above = fs::weakly_canonical(fs::absolute(folder));; above = above.parent_path()) {
      places.push_back(above / relative);
      if (!above.has_relative_path()) {
        break;
      }
    }
  };
  if (name.is_relative()) {
    addAbove(name);
  }
  places.push_back(name);
  // A file's name alone, such as t1.nii.gz, could be any subject's.
  const fs::path whole = name.is_absolute() ? name.relative_path() : fs::path();
  for (auto first = whole.begin(); std::distance(first, whole.end()) > 1; ++first) {
    fs::path tail;
    std::for_each(first, whole.end(), [&](const fs::path& part) { tail /= part; });
    addAbove(tail);
  }
  return places;
}

class EntryMaker {
 public:
  EntryMaker(const fs::path& folder, std::size_t results, const Codecs& codecs)
      : folder_(folder), results_(results), codecs_(codecs), report_(ReportIn(folder)) {}

  Json Make() {
    const Json& verdict = report_.at("verdict");
    const auto reasons = verdict.at("reasons").get<std::vector<std::string>>();
    entry_ = NewEntry(reasons.empty() ? "aligned" : "doubtful", report::VerdictSentence(reasons, "No doubt was found"));
    entry_["id"] = Concat(std::hex, std::hash<std::string>()(report_.dump()));
    if (report_.contains("volumes")) {
      DescribeSeries();
    } else if (report_.contains("template")) {
      DescribeTemplate();
    } else if (report_.contains("atlases")) {
      DescribeFusion();
    } else if (report_.contains("inlier_share")) {
      DescribePoints();
    } else {
      DescribeImages();
    }
    return entry_;
  }

 private:
  void DescribeImages() {
    entry_["kind"] = "register";
    entry_["roles"] = {{"fixed", "Fixed"}, {"warped", "Warped"}};
    const bool structured = NumberAt("/verdict/evidence/structure").has_value();
    Rank(structured ? Figure::Structure : Figure::SharedInformation,
         NumberAt(structured ? "/verdict/evidence/structure" : "/verdict/evidence/shared_information").value_or(0));
    AddFacts({{"Transform", "/settings/transform"},
              {"Shift (mm)", "/motion/distance_mm"},
              {"Turn (degrees)", "/motion/rotation_degrees"},
              {"Structure", "/verdict/evidence/structure"},
              {"Shared information", "/verdict/evidence/shared_information"},
              {"Overlap", "/verdict/evidence/overlap"},
              {"Mean deformation (mm)", "/deformation/displacement_mm/mean"},
              {"Least Jacobian", "/deformation/jacobian/min"},
              {"Moving", "/moving/name"}});
    std::optional<Layers> layers;
    Try([&] { layers = Layers{Read(folder_ / outputs::kWarped, false).first}; });
    if (layers) {
      const Geometry& grid = layers->warped.geometry;
      Try([&] { layers->fixed = FindFixed(grid); });
      Try([&] { layers->deformation = ReadDeformation(grid.dimension); });
      if (std::error_code absent; fs::exists(folder_ / outputs::kErrorMap, absent)) {
        Try([&] { layers->error = OnGrid(Read(folder_ / outputs::kErrorMap, false).first, grid); });
      }
      for (const fs::path& file : outputs::FoundIn(folder_)) {
        Try([&] { AddLabels(file, *layers); });
      }
      Try([&] { AddStacks(entry_, *layers, results_, codecs_); });
    }
    if (!layers || !layers->fixed) {
      Try([&] { AddPicture(outputs::kOverlay); });
    }
  }

  void DescribeSeries() {
    entry_["kind"] = "stabilize";
    const Json& volumes = report_.at("volumes");
    const auto reference = report_.at("reference").at("volume").get<std::int64_t>();
    const auto count = static_cast<std::int64_t>(volumes.size());
    const auto quality = [&](std::int64_t volume) {
      return std::tuple(volume == reference, volumes.at(volume).at("doubts").empty(),
                        NumberAt(Concat("/volumes/", volume, "/correlation")).value_or(0));
    };
    std::int64_t worst = 0;
    for (std::int64_t volume = 1; volume < count; ++volume) {
      worst = quality(volume) < quality(worst) ? volume : worst;
    }
    Rank(Figure::Correlation, std::get<2>(quality(worst)));
    entry_["roles"] = {{"fixed", Concat("Volume ", reference, " (reference)")},
                       {"warped", Concat("Volume ", worst, " (worst)")}};
    AddFacts({{"Volumes", "/series/volumes"},
              {"Mean framewise displacement (mm)", "/framewise_displacement_mm/mean"},
              {"Largest (mm)", "/framewise_displacement_mm/max"},
              {"Worst volume's correlation", Concat("/volumes/", worst, "/correlation")},
              {"Series", "/series/name"}});
    Try([&] {
      const SeriesView series = Read(folder_ / outputs::kCorrected, true);
      if (series.volumes != count || series.first.pixels.components != 1 || reference < 0 || reference >= count) {
        throw InputError(Concat("'", outputs::kCorrected, "' does not have the volumes of the report."));
      }
      AddStacks(entry_, {series[worst], series[reference]}, results_, codecs_);
    });
    Try([&] { AddPicture(outputs::kMotionPlot); });
  }

  void DescribePoints() {
    entry_["kind"] = "align";
    Rank(Figure::Residual, -NumberAt("/verdict/evidence/relative_residual").value_or(1));
    AddFacts({{"Transform", "/settings/transform"},
              {"Residual", "/residual"},
              {"Inlier share", "/inlier_share"},
              {"Shift", "/motion/distance"},
              {"Turn (degrees)", "/motion/rotation_degrees"},
              {"Fixed", "/fixed/name"},
              {"Moving", "/moving/name"}});
    Try([&] { AddPicture(outputs::kOverlay); });
  }

  void DescribeTemplate() {
    entry_["kind"] = "template";
    const Json& images = report_.at("images");
    const auto quality = [](const Json& image) {
      return std::pair(!image.at("used").get<bool>(), image.at("structure"));
    };
    const Json& worst =
        images.at(std::min_element(images.begin(), images.end(),
                                   [&](const Json& a, const Json& b) { return quality(a) < quality(b); }) -
                  images.begin());
    const auto name = worst.at("folder").get<std::string>();
    Rank(Figure::Group, worst.at("structure").get<double>());
    entry_["roles"] = {{"fixed", "Template"}, {"warped", "Worst image"}};
    AddFacts({{"Transform", "/settings/transform"},
              {"Worst image used", Concat("/images/", &worst - &images.front(), "/folder")},
              {"Images used", "/verdict/evidence/images_used"},
              {"Last shift (mm)", Concat("/template/shifts_mm/", At("/template/shifts_mm").size() - 1)}});
    Try([&] {
      Layers layers{Read(folder_ / outputs::kTemplate, false).first};
      Try([&] {
        const ImageView warped = OnGrid(Read(folder_ / name / outputs::kWarped, false).first, layers.warped.geometry);
        layers.fixed = std::exchange(layers.warped, warped);
      });
      entry_["roles"]["warped"] = layers.fixed ? entry_["roles"]["warped"] : Json("Template");
      AddStacks(entry_, layers, results_, codecs_);
    });
  }

  void DescribeFusion() {
    entry_["kind"] = "fuse";
    Rank(Figure::Confidence, NumberAt("/verdict/evidence/confidence").value_or(0));
    entry_["roles"] = {{"fixed", "Image"}, {"warped", "Confidence"}};
    AddFacts({{"Atlases used", "/verdict/evidence/atlases_used"}, {"Mean confidence", "/verdict/evidence/confidence"}});
    Try([&] {
      Layers layers{Read(folder_ / outputs::kConfidence, false).first};
      Try([&] { layers.fixed = FindFixed(layers.warped.geometry); });
      Try([&] {
        layers.labels = {OnGrid(Read(folder_ / outputs::kFusedLabels, false).first, layers.warped.geometry)};
      });
      AddStacks(entry_, layers, results_, codecs_);
    });
  }

  ImageView FindFixed(const Geometry& grid) {
    const auto name = report_.at("fixed").at("name").get<std::string>();
    const std::vector<fs::path> own = outputs::FoundIn(folder_);
    for (const fs::path& place : PlacesOf(name, folder_)) {
      const std::string path = place.lexically_normal().string();
      std::error_code absent;
      // "folder@CT" chooses a DICOM series.
      if (name.empty() || !(fs::exists(place, absent) || (name.find('@') != std::string::npos &&
                                                          fs::exists(path.substr(0, path.rfind('@')), absent)))) {
        continue;
      }
      // The fixed image may be another result's warped.nii.gz.
      if (std::any_of(own.begin(), own.end(),
                      [&](const fs::path& file) { return fs::equivalent(file, place, absent); })) {
        continue;
      }
      if (ImageView fixed = Read(place, false).first; IsOn(fixed, grid) && HasStatedValues(fixed, path)) {
        entry_["facts"].push_back(Json::array({"Fixed", path}));
        return fixed;
      }
    }
    throw InputError(Concat("The fixed image '", name, "' was not found, or has changed, so it is not shown."));
  }

  // The subjects of a study often share their files' names and their grid. Two decoders of JPEG give different values.
  bool HasStatedValues(const ImageView& fixed, const std::string& path) const {
    Context context;
    context.backend = Backend::Host;
    const Executor executor(context);
    const Json checksum = At("/fixed/checksum");
    return checksum.is_null() || formats::FormatOfName(path) == "JPEG" ||
           checksum == Checksum(executor, {executor, fixed, "The fixed image"});
  }

  std::optional<TransformChain> ReadDeformation(int dimension) const {
    if (report_.value("deformation", Json()).is_null()) {
      return std::nullopt;
    }
    Affine linear;
    const Json& stated = report_.at("transform");
    for (int row = 0; row < dimension; ++row) {
      linear.offset[row] = stated.at("offset").at(row).get<double>();
      for (int column = 0; column < dimension; ++column) {
        linear.linear[row][column] = stated.at("matrix").at(row).at(column).get<double>();
      }
    }
    return codecs_.readTransform((folder_ / outputs::kTransform).string(), dimension).Then(Inverse(linear));
  }

  void AddLabels(const fs::path& file, Layers& layers) {
    const std::string name = file.filename().string();
    if (name.rfind(outputs::kCarriedPrefix, 0) != 0 || (file.extension() != ".gz" && file.extension() != ".nrrd")) {
      return;
    }
    const SeriesView maps = Read(file, true);
    OnGrid(maps.first, layers.warped.geometry);
    SeriesView components{maps.first, maps.first.pixels.components, 1};
    components.first.pixels.components = 1;
    for (std::int64_t layer = 0; layer < components.volumes; ++layer) {
      layers.labels.push_back(components[layer]);
    }
  }

  void AddPicture(const char* name) {
    const ImageView picture = Read(folder_ / name, true).first;
    const Pixels& pixels = picture.pixels;
    if (pixels.type != PixelType::UInt8 || pixels.components != 3) {
      throw InputError(Concat("'", name, "' is not the picture that was saved."));
    }
    Raster raster{picture.geometry.size[0], picture.geometry.size[1], 3};
    for (std::int64_t i = 0; i < raster.width * raster.height; ++i) {
      const auto* colour = static_cast<const std::uint8_t*>(pixels.data) +
                           Offset({i % raster.width, i / raster.width, 0}, pixels.strides);
      raster.bytes.insert(raster.bytes.end(), colour, colour + 3);
    }
    entry_["picture"] = codecs_.encode(raster, false);
  }

  static bool IsOn(const ImageView& image, const Geometry& grid) {
    // NIfTI rounds a grid to floats.
    return image.geometry.dimension == grid.dimension && image.geometry.size == grid.size &&
           GridMismatch(image.geometry, grid) < 0.1;
  }

  static ImageView OnGrid(const ImageView& image, const Geometry& grid) {
    if (!IsOn(image, grid)) {
      throw InputError(Describe("The image", image) + " is not on the grid of this result, so it is not shown.");
    }
    return image;
  }

  SeriesView Read(const fs::path& path, bool whole) {
    return loaded_.emplace_back(codecs_.readImage(path.string(), whole)).volumes;
  }

  void Try(const std::function<void()>& part) {
    try {
      part();
    } catch (const InputError& error) {
      entry_["notes"].push_back(error.what());
    }
  }

  Json At(const std::string& pointer) const {
    const Json::json_pointer path(pointer);
    return report_.contains(path) ? report_.at(path) : Json();
  }

  std::optional<double> NumberAt(const std::string& pointer) const {
    const Json value = At(pointer);
    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
  }

  void Rank(Figure figure, double value) {
    entry_["rank"].push_back(static_cast<int>(figure));
    entry_["rank"].push_back(value);
  }

  // Each is a title and a pointer into the report, which may lack it.
  void AddFacts(const std::vector<std::pair<const char*, std::string>>& facts) {
    for (const auto& [title, pointer] : facts) {
      if (const Json value = At(pointer); !value.is_null()) {
        entry_["facts"].push_back(Json::array({title, value}));
      }
    }
  }

  fs::path folder_;
  std::size_t results_;
  const Codecs& codecs_;
  Json report_;
  Json entry_;
  std::vector<Loaded> loaded_;
};

std::string EntryText(const Json& entry) {
  return entry.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

void CheckRequest(const std::vector<std::string>& folders, const fs::path& page) {
  if (const std::string extension = LowerCase(page.extension().string()); extension != ".html" && extension != ".htm") {
    throw InputError(Concat("The page '", page.string(), "' is not named as HTML; end its name with .html."));
  }
  if (folders.empty()) {
    throw InputError(
        "There is nothing to review; give result folders of register, stabilize, align, template or fuse.");
  }
  for (const std::string& folder : folders) {
    ReportIn(folder);
  }
}

std::string EntryOfFolder(const fs::path& folder, std::size_t results, const Codecs& codecs) {
  try {
    return EntryText(EntryMaker(folder, results, codecs).Make());
  } catch (const Json::exception&) {
    throw InputError(Concat("'", (folder / outputs::kReport).string(), "' is damaged; leave its folder out."));
  }
}

std::string EntryWithoutResult(const std::string& status, const std::string& message) {
  return EntryText(NewEntry(status, message));
}

}  // namespace cudafilters::review
