#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "core/motion/series.h"
#include "core/resampling/transform_chain.h"

// One HTML page on which a person judges many results. Documentation/review.md describes it.

namespace cudafilters::review {

/// Of the page, of its entries and of the table of marks that it saves.
constexpr int kVersion = 1;

/// Voxels in host memory, and what keeps them there.
struct Loaded {
  SeriesView volumes;
  std::shared_ptr<const void> owner;
};

/// Bytes of grey, or of red, green and blue, row by row from the top.
struct Raster {
  std::int64_t width = 0;
  std::int64_t height = 0;
  int channels = 1;
  std::vector<std::uint8_t> bytes{};
};

constexpr int kJpegQuality = 80;

/// What a front end does with its libraries. They are called on the calling thread, and readers throw `InputError`.
struct Codecs {
  /// Reads every volume and component if `whole`, and otherwise one scalar image, as `register` does.
  std::function<Loaded(const std::string& path, bool whole)> readImage;
  std::function<TransformChain(const std::string& path, int dimension)> readTransform;
  /// A data URL of a PNG if `exact`, and otherwise of a JPEG of `kJpegQuality` without subsampled colour.
  std::function<std::string(const Raster& raster, bool exact)> encode;
};

/// Throws `InputError` unless there are folders, each with a report that can be reviewed, and `page` is named as HTML.
void CheckRequest(const std::vector<std::string>& folders, const std::filesystem::path& page);

/// All that a page of about `results` entries shows of a folder, as JSON. A file that cannot be read becomes a note.
std::string EntryOfFolder(const std::filesystem::path& folder, std::size_t results, const Codecs& codecs);

/// The same for a job that left no result. `status` is "failed" or "unfinished".
std::string EntryWithoutResult(const std::string& status, const std::string& message);

class Page {
 public:
  /// The slices of each entry are thinned out to their share of a page that opens quickly.
  explicit Page(std::size_t results) : results_(results) {}

  /// Throws `InputError` if `entry` is damaged or of another version.
  void Add(const std::string& name, const std::string& entry);
  /// With the worst entry first.
  std::string Html() const;

 private:
  struct Item {
    std::vector<double> rank;
    std::string heading;
    std::string body;
  };

  std::size_t results_;
  std::vector<Item> items_;
};

}  // namespace cudafilters::review
