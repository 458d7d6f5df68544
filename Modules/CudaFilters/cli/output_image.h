#pragma once

#include "cli/terminal.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/output_folder.h"

namespace cudafilters::cli {

/// Writes the image, and says what its format loses of the geometry.
inline void PublishImage(io::OutputFile& file, const io::Image& image) {
  ClearProgress();
  std::string loss;
  file.Publish([&](const std::filesystem::path& staged) {
    const Silence silence;
    io::WriteImage(image, staged);
    loss = io::GeometryLoss(image, staged);
  });
  Say(loss);
}

/// Writes what `make` returns. A `path` that cannot be written, or is one of `inputs`, is refused before it runs.
inline void WriteOutputImage(const std::string& path, std::vector<std::string> inputs,
                             const std::function<io::Image()>& make) {
  io::OutputFile file(path, std::move(inputs));
  PublishImage(file, make());
}

}  // namespace cudafilters::cli
