#include "cli/arguments.h"
#include "cli/review_command.h"

namespace cudafilters::cli {
namespace {

void AddReview(CLI::App& command, ReviewOptions& options) {
  command.add_option("DIR", options.folders, "Result folders of register, stabilize, align, template or fuse")
      ->required();
  command.add_option("-o,--output", options.output, "The page to write")->type_name("PAGE.html")->required();
  command.footer("The page holds its pictures, works offline, and lists the worst result first.");
}

const CommandFamily kReviewCommand(2, [](CommandTable& table) {
  table.Add("review", "Make a page on which to accept or reject results", AddReview, RunReview);
});

}  // namespace
}  // namespace cudafilters::cli
