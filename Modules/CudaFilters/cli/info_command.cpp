#include <iostream>

#include "cli/commands.h"
#include "core/base/driver.h"
#include "core/base/executor.h"
#include "core/base/fallback.h"
#include "itkConfigure.h"

namespace cudafilters::cli {

ExitStatus RunInfo(Backend backend) {
  const Backend chosen = ResolveBackend(backend);
  TakeFallbackNotice();  // The last line has the reason.
  const int threads = ResolveThreads(0);
  const CudaStatus cuda = QueryCuda();
  std::cout << "cudafilters " << Version() << ", with ITK " << ITK_VERSION_MAJOR << '.' << ITK_VERSION_MINOR << '.'
            << ITK_VERSION_PATCH << "\nback end: " << chosen
            << (chosen == Backend::Cuda && RequestedBackend(backend) == Backend::Auto
                    ? ", or host for a job that ends sooner there"
                    : "")
            << "\nhost: " << threads << (threads == 1 ? " thread" : " threads") << '\n';
  if constexpr (kBuiltWithCuda) {
    std::cout << "driver needed: " << LeastDriver() << '\n';
  }
  std::cout << "cuda: ";
  if (cuda.usable) {
    std::cout << cuda.name << ", sm_" << cuda.computeCapability << ", " << cuda.multiprocessors << " multiprocessors, "
              << (cuda.memoryBytes >> 20U) << " MiB\n";
  } else {
    std::cout << "not usable, because " << cuda.reason << '\n';
  }
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
