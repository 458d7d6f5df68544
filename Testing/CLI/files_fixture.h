#pragma once

#include "Testing/CLI/command_fixture.h"
#include "io/image_reader.h"
#include "io/image_writer.h"

namespace cudafilters {

/// Files are read and written alike for both back ends, so these tests run on one.
class FilesFixture : public CommandFixture {
 protected:
  static void Succeed(const Words& arguments) {
    const Outcome outcome = Run(arguments);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  /// Runs the command with `limits`, which end in a call of prlimit.
  static Outcome RunUnder(Words limits, const Words& arguments) {
    limits.insert(limits.end(), {"--core=0", CommandPath()});
    limits.insert(limits.end(), arguments.begin(), arguments.end());
    limits.insert(limits.end(), {"--backend", "host"});
    return Execute(limits);
  }

  /// Expects a refusal within 5 s of processor time and 256 MiB, which the sanitizers alone would exceed.
  void ExpectPromptRefusal(Words arguments, const std::string& words) const {
    arguments.insert(arguments.end(), {"-o", folder / "new/out.nii"});
#if defined(CUDAFILTERS_SANITIZED)
    ExpectRefusal(RunUnder({"prlimit", "--cpu=5"}, arguments), 2, words);
#else
    ExpectRefusal(RunUnder({"prlimit", "--cpu=5", "--data=268435456"}, arguments), 2, words);
#endif
  }

  /// Writes `bytes` to a file in `folder`, and returns its path.
  std::string Put(const std::string& name, const std::string& bytes) const {
    const std::filesystem::path path = folder / name;
    create_directories(path.parent_path());
    io::WriteText(bytes, path);
    return path;
  }
};

template <class... Values>
std::string BytesOf(Values... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
}

}  // namespace cudafilters

#define ON_THE_HOST(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Backend::Host), testing::PrintToStringParamName())
