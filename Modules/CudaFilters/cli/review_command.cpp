#include "cli/review_command.h"

#include <iostream>

#include "cli/terminal.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/output_folder.h"
#include "io/pictures.h"
#include "io/transform_file.h"

namespace cudafilters::cli {
namespace {

review::Loaded LoadForReview(const std::string& path, bool whole) {
  const auto image = std::make_shared<io::Image>(whole ? io::ReadWholeImage(path) : io::ReadImage({path}));
  return {{image->view(), image->layout.Volumes(), image->geometry.Voxels() * image->layout.components}, image};
}

TransformChain LoadTransformForReview(const std::string& path, int dimension) {
  return io::ReadTransform(path, dimension, "The transform", Backend::Host);
}

}  // namespace

ExitStatus RunReview(const ReviewOptions& options) {
  const Context context =
      StartWhileReading(Backend::Host, [&] { review::CheckRequest(options.folders, options.output); });
  io::OutputFile file(options.output, {});
  const std::size_t count = options.folders.size();
  review::Page page(count);
  for (std::size_t done = 0; done < count; ++done) {
    if (context.cancelled && context.cancelled()) {
      throw Cancelled();
    }
    if (context.progress) {
      context.progress(static_cast<double>(done) / static_cast<double>(count), "reading results");
    }
    const Silence silence;
    const std::string& folder = options.folders[done];
    page.Add(folder, review::EntryOfFolder(folder, count, {LoadForReview, LoadTransformForReview, io::DataUrl}));
  }
  file.Publish([&](const std::filesystem::path& path) { io::WriteText(page.Html(), path); });
  ClearProgress();
  std::cout << "Open '" << options.output << "' in a browser to review " << count
            << (count == 1 ? " result." : " results.") << std::endl;
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
