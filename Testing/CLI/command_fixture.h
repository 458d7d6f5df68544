#pragma once

#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "Testing/Support/shell.h"

namespace cudafilters {

using Words = std::vector<std::string>;

class CommandFixture : public BackendTest {
 protected:
  /// Runs the command on the test's back end, unless `variable` or the arguments choose another.
  static Outcome Run(const Words& arguments, const std::string& variable = "LC_ALL=C") {
    Words words{"CUDAFILTERS_BACKEND=" + NameOf(GetParam()), variable, CommandPath()};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return Execute(words);
  }

  /// Expects one sentence with `words` in it, and that `folder`/new was not left behind.
  void ExpectRefusal(const Outcome& outcome, int status, const std::string& words) const {
    EXPECT_EQ(outcome.status, status) << outcome.err;
    EXPECT_THAT(outcome.err, testing::HasSubstr(words));
    EXPECT_THAT(outcome.err, testing::MatchesRegex("cudafilters: [^\n]*\\.\n"));
    EXPECT_EQ(outcome.out, "");
    EXPECT_FALSE(std::filesystem::exists(folder / "new"));
  }

  Random random{17};
  TemporaryFolder folder;
};

}  // namespace cudafilters
