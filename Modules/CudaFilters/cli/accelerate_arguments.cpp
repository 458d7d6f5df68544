#include "cli/accelerate_command.h"
#include "cli/arguments.h"

namespace cudafilters::cli {
namespace {

void AddAccelerate(CLI::App& command, AccelerateOptions& options) {
  command.prefix_command();
  command.parse_complete_callback([&] { options.words = command.remaining(); });
  command.footer(
      "Follow the options with PROGRAM [ARGS...]. It, and every program that it starts, loads CudaFilters' plug-in if "
      "it runs on the matching shared ITK. Its exit status is passed on, and stderr ends with what ran where.");
}

const CommandFamily kAccelerateCommand(4, [](CommandTable& table) {
  table.Add("accelerate", "Run an unchanged ITK program, such as ANTs, on the GPU", AddAccelerate, RunAccelerate);
});

}  // namespace
}  // namespace cudafilters::cli
