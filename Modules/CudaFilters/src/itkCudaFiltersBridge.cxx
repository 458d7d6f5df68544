#include "itkCudaFiltersBridge.h"

namespace itk::CudaFiltersBridge {

void Run(ProcessObject& filter, cudafilters::Backend backend,
         const std::function<void(const cudafilters::Context&)>& job) {
  try {
    cudafilters::Context context;
    context.backend = backend;
    context.threads = std::min(static_cast<int>(filter.GetNumberOfWorkUnits()), cudafilters::ResolveThreads(0));
    context.progress = [&](double fraction, const std::string& /*stage*/) {
      filter.UpdateProgress(static_cast<float>(fraction));
    };
    context.cancelled = [&] { return filter.GetAbortGenerateData(); };
    job(context);
  } catch (const cudafilters::Cancelled&) {
    throw ProcessAborted(__FILE__, __LINE__);
  } catch (const cudafilters::Error& error) {
    throw ExceptionObject(__FILE__, __LINE__, error.what(), filter.GetNameOfClass());
  }
}

}  // namespace itk::CudaFiltersBridge
