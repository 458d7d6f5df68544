#include "cli/arguments.h"

#include <cstdlib>

#include "cli/commands.h"
#include "io/text_cells.h"

namespace cudafilters::cli {

CLI::Validator PlainNumber() {
  const auto check = [](std::string& text) {
    if (!io::Dialect().Parse(text)) {
      return Concat("'", text, "' is not one number, with a point for decimals");
    }
    const std::size_t first = text.find_first_not_of("+- ");
    while (text[first] == '0' && std::isdigit(static_cast<unsigned char>(text[first + 1])) != 0) {
      text.erase(first, 1);
    }
    return std::string();
  };
  return {check, ""};
}

// Readers and writers have no `Context`, so the number goes where every call looks for its default.
void AddThreads(CLI::App& command) {
  const auto set = [](int threads) {
    if (threads < 1) {
      throw InputError(Concat("--threads cannot be ", threads, "; give a whole number above zero."));
    }
    setenv("CUDAFILTERS_THREADS", std::to_string(threads).c_str(), 1);
  };
  command
      .add_option_function<int>("--threads", set,
                                "Host threads; by default CUDAFILTERS_THREADS, ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS, "
                                "OMP_NUM_THREADS, or every core")
      ->type_name("N")
      ->transform(PlainNumber());
}

ExitStatus RunCommandLine(int argc, char** argv) {
  CLI::App app("Medical image registration and its filters on the GPU", "cudafilters");
  app.set_version_flag("--version", Version());
  app.require_subcommand(0, 1);
  CommandTable table{app, {}};
  for (const auto& family : CommandFamily::All()) {
    family.second(table);
  }
  table.Add("info", "Show the version, and what each back end would run on", AddBackend, RunInfo);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::Done;
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    if (command.empty() && !app.remaining().empty()) {
      throw InputError(Concat("'", app.remaining().front(), "' is not a command; see 'cudafilters --help'."));
    }
    throw InputError(Concat(error.what(), "; see 'cudafilters ", command, "--help'."));
  }
  if (!table.chosen) {
    throw InputError("No command was given; see 'cudafilters --help'.");
  }
  return table.chosen();
}

}  // namespace cudafilters::cli
