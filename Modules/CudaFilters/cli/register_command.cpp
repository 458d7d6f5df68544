#include <iomanip>
#include <iostream>

#include "cli/register_outputs.h"
#include "cli/terminal.h"
#include "core/registration/report.h"
#include "io/output_folder.h"

namespace cudafilters::cli {

std::string Summary(const RegistrationResult& result) {
  const MotionSummary motion = SummarizeMotion(result.transform, result.centre);
  std::ostringstream text;
  text << std::fixed << std::setprecision(2) << "Moved " << Norm(motion.translation) << " mm and turned "
       << motion.degrees << " degrees, ";
  if (result.deformation) {
    text << "then deformed " << result.deformation->meanDisplacement << " mm on average by " << result.settings.metric
         << ", ";
  }
  text << "on " << result.backend << " (" << result.device << ").";
  if (result.errorMap) {
    text << " The error bound is " << result.errorMap->mean << " mm on average.";
  }
  return text.str();
}

ExitStatus RunRegister(const RegisterOptions& options) {
  Validate(options.settings);
  std::optional<RegisterInputs> inputs;
  Context context = StartWhileReading(
      options.backend, [&] { inputs.emplace(options); }, options.fixed.path);
  const RegisterOutputs outputs(options, *inputs);
  io::OutputFolder folder(options.output, outputs.Names(), inputs->Paths());

  io::Image warped = inputs->NewWarped();
  const RegistrationResult result = Register(inputs->Pair(), inputs->settings, warped.mutableView(), context);
  context.progress = {};
  std::string warning;
  folder.PublishResult([&](const std::filesystem::path& staging) {
    const Silence silence;
    warning = outputs.Write(result, warped, staging, context);
  });
  Say(warning);
  Say(DescribeStrays(result));

  ClearProgress();
  std::cout << Summary(result) << " The results are in '" << options.output << "'." << std::endl;
  if (result.verdict.Doubtful()) {
    Say(Describe(result.verdict));
    return ExitStatus::Doubtful;
  }
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
