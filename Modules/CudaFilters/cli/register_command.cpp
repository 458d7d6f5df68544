#include <future>
#include <iomanip>
#include <iostream>

#include "cli/commands.h"
#include "cli/files/image_writer.h"
#include "cli/files/output_folder.h"
#include "cli/files/transform_file.h"
#include "cli/overlay.h"
#include "cli/terminal.h"
#include "core/registration/report.h"

namespace cudafilters::cli {
namespace {

constexpr const char* kTransform = "transform.h5";
constexpr const char* kInverse = "inverse.h5";
constexpr const char* kWarped = "warped.nii.gz";
constexpr const char* kOverlay = "overlay.png";
constexpr const char* kReport = "report.json";

struct Inputs {
  Image fixed;
  Image moving;
  std::optional<Image> fixedMask;
  std::optional<Image> movingMask;
  RegistrationSettings settings;

  ImagePair Pair() const {
    const auto view = [](const std::optional<Image>& mask) {
      return mask ? std::optional(mask->view()) : std::nullopt;
    };
    return {fixed.view(), moving.view(), view(fixedMask), view(movingMask)};
  }
};

Inputs ReadInputs(const RegisterOptions& options) {
  const auto readMask = [](const std::optional<std::string>& path, const char* role) {
    return path ? std::optional(ReadImage({*path, role})) : std::nullopt;
  };
  Inputs inputs{ReadImage(options.fixed), ReadImage(options.moving), readMask(options.fixedMask, "The fixed mask"),
                readMask(options.movingMask, "The moving mask"), options.settings};
  inputs.settings.search = LowerCase(options.initial) == "search";
  if (!inputs.settings.search && LowerCase(options.initial) != "header") {
    inputs.settings.initial =
        ReadLinearTransform(options.initial, inputs.fixed.geometry.dimension, "The initial transform");
  }
  return inputs;
}

// Returns a warning, or nothing.
std::string WriteOutputs(const Inputs& inputs, const Image& warped, const RegistrationResult& result,
                         const std::filesystem::path& folder) {
  const Silence silence;
  auto image = std::async(std::launch::async, [&] { WriteImage(warped, folder / kWarped); });
  const Picture overlay = DrawOverlay(inputs.fixed.view(), inputs.moving.view(), result);
  WritePng(overlay.rgb, overlay.width, folder / kOverlay);
  const int dimension = warped.geometry.dimension;
  WriteTransform(result.transform, result.centre, dimension, folder / kTransform);
  WriteTransform(Inverse(result.transform), result.transform(result.centre), dimension, folder / kInverse);
  WriteText(ReportJson(result), folder / kReport);
  image.get();
  return GeometryLoss(warped, folder / kWarped);
}

}  // namespace

ExitStatus RunRegister(const RegisterOptions& options) {
  std::optional<Inputs> read;
  const Context context = StartWhileReading(options.backend, [&] { read = ReadInputs(options); });
  const Inputs& inputs = *read;
  OutputFolder folder(options.output, {kTransform, kInverse, kWarped, kOverlay, kReport},
                      {options.fixed.path, options.moving.path, options.fixedMask.value_or(""),
                       options.movingMask.value_or(""), options.initial});

  Image warped(inputs.fixed.geometry, inputs.moving.type());
  const RegistrationResult result = Register(inputs.Pair(), inputs.settings, warped.mutableView(), context);
  std::string warning;
  folder.Publish(
      [&](const std::filesystem::path& staging) { warning = WriteOutputs(inputs, warped, result, staging); });
  Say(warning);

  ClearProgress();
  const MotionSummary motion = SummarizeMotion(result.transform, result.centre);
  std::cout << std::fixed << std::setprecision(2) << "Moved " << Norm(motion.translation) << " mm and turned "
            << motion.degrees << " degrees, on " << result.backend << " (" << result.device << "). The results are in '"
            << options.output << "'." << std::endl;
  if (result.verdict.Doubtful()) {
    Say(Describe(result.verdict));
    return ExitStatus::Doubtful;
  }
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
