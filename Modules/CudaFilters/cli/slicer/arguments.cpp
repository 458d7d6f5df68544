#include <CLI/CLI.hpp>

#include "cli/slicer/parameters.h"
#include "core/base/context.h"

namespace cudafilters::cli::slicer {
namespace {

void AddParameter(CLI::App& app, const Parameter& parameter, std::string& value) {
  const std::string names = parameter.positional ? parameter.name : CLI::detail::join(parameter.flags);
  CLI::Option* option = nullptr;
  value = parameter.preset;
  if (parameter.kind == "boolean") {
    option = app.add_flag_callback(
        names, [&value] { value = "true"; }, parameter.description);
  } else {
    option = app.add_option(names, value, parameter.description)->default_str(parameter.preset);
    option->type_name(parameter.elements.empty() ? parameter.kind : CLI::detail::join(parameter.elements, "|"));
  }
  if (parameter.treatment != Treatment::Honoured) {
    option->group(parameter.treatment == Treatment::WithoutEffect ? "Without effect" : "Not supported");
  }
}

}  // namespace

std::optional<Parameters> ParseArguments(Description description, int argc, char** argv) {
  Parameter& answers = description.parameters.emplace_back();
  answers.kind = "file";
  answers.name = kReturnFile;
  answers.description = "Write the results here, as lines of 'name = value'.";
  answers.flags = {"--" + answers.name};
  answers.output = true;

  CLI::App app(description.text, description.name);
  app.allow_extras();
  std::map<std::string, std::string> values;
  for (const Parameter& parameter : description.parameters) {
    AddParameter(app, parameter, values[parameter.name]);
  }
  std::string address;
  app.add_option("--processinformationaddress", address, "Ignored; it is for modules that run inside Slicer.");
  const CLI::Option* echo = app.add_flag("--echo", "Print the parameters first.");
  app.add_flag("--xml", "Print the module's description and exit.");  // The launcher has answered it.
  app.set_version_flag("--version", Version());

  const std::string help = Concat("; see '", description.name, " --help'.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what() + help);
  }
  // An unknown flag comes first: its value may have pushed a file out of its place.
  std::vector<std::string> extras = app.remaining();
  extras.erase(std::remove(extras.begin(), extras.end(), "--"), extras.end());
  std::stable_partition(extras.begin(), extras.end(), [](const std::string& word) { return word[0] == '-'; });
  if (!extras.empty()) {
    throw InputError(Concat(description.name, " does not take '", extras.front(), "'", help));
  }
  if (echo->count() > 0) {
    for (const Parameter& parameter : description.parameters) {
      std::cout << parameter.name << ": " << values[parameter.name] << '\n';
    }
  }
  return Parameters(std::move(description), std::move(values));
}

}  // namespace cudafilters::cli::slicer
