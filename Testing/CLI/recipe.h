#pragma once

#include <iterator>

#include "Testing/CLI/command_fixture.h"

namespace cudafilters {

/// Runs the commands that the manual prints, in the test's folder.
class RecipeFixture : public CommandFixture {
 protected:
  /// The outcome of each command between a heading and the next, or without one on the whole page.
  std::vector<Outcome> RunRecipe(const std::string& page, const std::string& heading = "") const {
    const std::string text = ReadText(std::filesystem::path(CUDAFILTERS_MANUAL) / page);
    const std::size_t begin = std::min(text.find(heading), text.size());
    std::istringstream lines(text.substr(begin, heading.empty() ? text.size() : text.find("\n## ", begin) - begin));
    std::vector<Outcome> outcomes;
    for (std::string line; std::getline(lines, line);) {
      if (line.rfind("cudafilters ", 0) == 0) {
        std::istringstream arguments(line.substr(line.find(' ')));
        Words words{"CUDAFILTERS_BACKEND=" + NameOf(GetParam()), "env", "-C", folder / "", CommandPath()};
        words.insert(words.end(), std::istream_iterator<std::string>(arguments), {});
        outcomes.push_back(Execute(words));
        EXPECT_EQ(outcomes.back().status, 0) << line << '\n' << outcomes.back().err;
      }
    }
    return outcomes;
  }

  static bool HasManual() { return std::filesystem::exists(CUDAFILTERS_MANUAL); }
};

}  // namespace cudafilters
