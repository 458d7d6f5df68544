#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>

#include "cli/exit_status.h"
#include "core/base/context.h"
#include "io/transform_file.h"

namespace cudafilters::cli {

void AddThreads(CLI::App& command);

/// The program's commands, and the one that the arguments chose.
struct CommandTable {
  CLI::App& app;
  std::function<ExitStatus()> chosen;

  template <class Options, class Run>
  void Add(const char* name, const char* help, void (*addOptions)(CLI::App&, Options&), Run run) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = *app.add_subcommand(name, help);
    addOptions(command, *options);
    AddThreads(command);
    command.callback([this, options, run] { chosen = [options, run] { return run(*options); }; });
  }
};

/// A static object of this type adds a family of commands. The help lists families by `rank`.
struct CommandFamily {
  using AddCommands = void (*)(CommandTable&);

  CommandFamily(int rank, AddCommands add) { All().emplace(rank, add); }

  static std::multimap<int, AddCommands>& All() {
    static std::multimap<int, AddCommands> families;
    return families;
  }
};

/// Accepts a decimal number. CLI11 alone drops commas, so that 2,5 is 25, and reads 010 as 8.
CLI::Validator PlainNumber();

/// `value` is a number, an optional one, or a list of them.
template <class Value>
CLI::Option* AddNumber(CLI::App& command, const std::string& name, Value& value, const std::string& help) {
  return command.add_option(name, value, help)->transform(PlainNumber());
}

/// `value` is an `Enum` or an optional one.
template <class Enum, class Value>
CLI::Option* AddNamed(CLI::App& command, const std::string& name, Value& value, const std::string& help) {
  return command
      .add_option_function<std::string>(
          name, [name, &value](const std::string& text) { value = ParseName<Enum>(text, name); }, help)
      ->type_name(Choices<Enum>());
}

template <class Enum>
void AddChoice(CLI::App& command, const std::string& name, Enum& value, const std::string& help) {
  AddNamed<Enum>(command, name, value, help)->default_str(NameOf(value));
}

inline void AddBackend(CLI::App& command, Backend& backend) {
  AddChoice(command, "--backend", backend,
            "Where to compute; auto follows CUDAFILTERS_BACKEND, else takes the quicker");
}

/// Adds --transform and --inverse-transform, which fill one list in the order given.
inline void AddTransformFiles(CLI::App& command, std::vector<io::TransformFile>& files, const char* help) {
  const auto add = [&](const char* name, bool inverted, const char* text) {
    const auto append = [&files, inverted](const std::string& path) { files.push_back({path, inverted}); };
    command.add_option_function<std::string>(name, append, text)->type_name("FILE")->trigger_on_parse();
  };
  add("--transform", false, help);
  add("--inverse-transform", true, "The inverse of a transform, at its place in that list");
}

}  // namespace cudafilters::cli
