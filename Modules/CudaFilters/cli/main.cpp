#include "cli/commands.h"
#include "cli/terminal.h"

namespace cudafilters::cli {
namespace {

int Fail(const char* sentence, ExitStatus status) {
  Say(sentence);
  return static_cast<int>(status);
}

}  // namespace
}  // namespace cudafilters::cli

int main(int argc, char** argv) {
  using cudafilters::cli::ExitStatus;
  using cudafilters::cli::Fail;
  try {
    return static_cast<int>(cudafilters::cli::RunCommandLine(argc, argv));
  } catch (const cudafilters::InputError& error) {
    return Fail(error.what(), ExitStatus::BadInput);
  } catch (const std::bad_alloc&) {
    return Fail("The machine ran out of memory; close other programs or use smaller images.", ExitStatus::Failed);
  } catch (const std::exception& error) {
    return Fail(error.what(), ExitStatus::Failed);
  }
}
