#include "cli/commands.h"
#include "cli/failures.h"

int main(int argc, char** argv) {
  return cudafilters::cli::ExitCodeOf([&] { return cudafilters::cli::RunCommandLine(argc, argv); });
}
