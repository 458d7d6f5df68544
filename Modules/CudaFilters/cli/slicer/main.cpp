#include "cli/failures.h"
#include "cli/slicer/run.h"

namespace cudafilters::cli::slicer {
namespace {

// A module's launcher gives its description as the first argument.
ExitStatus RunModule(int argc, char** argv) {
  const std::map<std::string, ExitStatus (*)(const Parameters&)> modules{
      {"CudaAlignLandmarks", RunAlignModule}, {"CudaAlignSurfaces", RunAlignModule},
      {"CudaConvolve", RunConvolveModule},    {"CudaLabelOverlap", RunOverlapModule},
      {"CudaRegister", RunRegisterModule},    {"CudaResample", RunResampleModule},
      {"CudaSmooth", RunSmoothModule}};
  const auto module = argc > 1 ? modules.find(std::filesystem::path(argv[1]).stem()) : modules.end();
  if (module == modules.end()) {
    throw InputError("No module has this name; run one under the name that it was installed with.");
  }
  if (const std::optional<Parameters> parameters = ParseArguments(ReadDescription(argv[1]), argc - 1, argv + 1)) {
    return module->second(*parameters);
  }
  return ExitStatus::Done;
}

}  // namespace
}  // namespace cudafilters::cli::slicer

int main(int argc, char** argv) {
  return cudafilters::cli::ExitCodeOf([&] { return cudafilters::cli::slicer::RunModule(argc, argv); });
}
