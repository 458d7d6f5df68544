#include "cli/pair_table.h"
#include "cli/sets_commands.h"
#include "cli/terminal.h"
#include "io/output_folder.h"
#include "io/sets_file.h"

namespace cudafilters::cli {

ExitStatus RunIntersect(const IntersectOptions& options) {
  const std::string extension = LowerCase(std::filesystem::path(options.output).extension());
  if (extension != ".nrrd" && extension != ".csv") {
    throw InputError("-o cannot be '" + options.output + "'; give a .nrrd file for the matrix, or a .csv for pairs.");
  }
  if (extension == ".nrrd" && (options.minimum || options.best)) {
    throw InputError("--min and --best give a list of pairs, which '" + options.output + "' cannot hold; give a .csv.");
  }
  std::vector<std::string> inputs{options.sets};
  if (options.against) {
    inputs.push_back(*options.against);
  }
  std::vector<io::SetsFile> files;
  const Context context = StartWhileReading(options.backend, [&] {
    for (const std::string& path : inputs) {
      files.push_back(io::ReadSets(path, options.skipEmpty));
    }
  });
  const SetsView first = files.front().sets.view();
  const auto second = options.against ? std::optional<SetsView>(files.back().sets.view()) : std::nullopt;

  io::OutputFile(options.output, inputs).Publish([&](const std::filesystem::path& path) {
    if (extension == ".nrrd") {
      WriteIntersections(first, second, path, options.settings, context);
      return;
    }
    const SetMatches found =
        FindMatches(first, second, {options.minimum.value_or(0), options.best}, options.settings, context);
    PairTable table(path, "set");
    for (const SetMatch& match : found.matches) {
      if (context.cancelled()) {
        throw Cancelled();
      }
      table.Add(std::to_string(match.first), std::to_string(match.second), match.count,
                found.ScoreOf(match, SetMeasure::Dice), found.ScoreOf(match, SetMeasure::Jaccard));
    }
    table.Close();
  });
  ClearProgress();
  for (const io::SetsFile& file : files) {
    Say(file.notice);
  }
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
