#include "itkCudaFiltersBridge.h"

namespace itk::CudaFiltersBridge {

void WithItkErrors(const Object& owner, const std::function<void()>& job) {
  try {
    job();
  } catch (const cudafilters::Cancelled&) {
    throw ProcessAborted(__FILE__, __LINE__);
  } catch (const cudafilters::Error& error) {
    throw ExceptionObject(__FILE__, __LINE__, error.what(), owner.GetNameOfClass());
  }
}

int Threads(ThreadIdType workUnits) {
  return std::min(static_cast<int>(workUnits), cudafilters::ResolveThreads(0));
}

void Run(ProcessObject& filter, cudafilters::Backend backend,
         const std::function<void(const cudafilters::Context&)>& job) {
  WithItkErrors(filter, [&] {
    cudafilters::Context context;
    context.backend = backend;
    context.threads = Threads(filter.GetNumberOfWorkUnits());
    context.progress = [&](double fraction, const std::string& /*stage*/) {
      filter.UpdateProgress(static_cast<float>(fraction));
    };
    context.cancelled = [&] { return filter.GetAbortGenerateData(); };
    job(context);
  });
}

}  // namespace itk::CudaFiltersBridge
