#include "itkCudaExecution.h"

#include <optional>

#include "core/base/stopwatch.h"
#include "core/image/backend_choice.h"
#include "itkCudaExecutionLog.h"
#include "itkCudaFiltersBridge.h"

namespace itk {
namespace {

// A metric or an estimator is no filter, so it has no progress to report and no abort flag.
void Run(Object& owner, cudafilters::Backend backend, const std::function<void(const cudafilters::Context&)>& job) {
  if (auto* filter = dynamic_cast<ProcessObject*>(&owner)) {
    return CudaFiltersBridge::Run(*filter, backend, job);
  }
  cudafilters::Context context;
  context.backend = backend;
  CudaFiltersBridge::WithItkErrors(owner, [&] { job(context); });
}

}  // namespace

void CudaExecution::SetBackend(BackendEnum backend) {
  if (std::exchange(m_Backend, backend) != backend) {
    this->AsObject().Modified();
  }
}

void CudaExecution::RunInCore(const std::function<void(const cudafilters::Context&)>& job, const std::string& step) {
  m_BackendUsed = BackendEnum::Auto;
  m_FallbackReason.clear();
  cudafilters::Stopwatch stopwatch;
  Run(this->AsObject(), m_Backend, [&](const cudafilters::Context& context) {
    const cudafilters::BackendWatch watch;
    job(context);
    // The metrics and the steps of an optimiser, which repeat, always take CUDA where it is usable.
    const std::optional<BackendEnum> used = watch.used();
    m_BackendUsed = used ? *used : cudafilters::ResolveBackend(m_Backend);
  });
  CudaExecutionLog::Add({this->AsObject().GetNameOfClass(), step, m_BackendUsed, {}, 1, stopwatch.Lap()});
}

void CudaExecution::NoteFallback(const std::string& reason, const std::string& step) {
  Run(this->AsObject(), m_Backend, [&](const cudafilters::Context& /*context*/) {
    if (cudafilters::RequestedBackend(m_Backend) == BackendEnum::Cuda) {
      throw cudafilters::BackendError(cudafilters::Concat(
          dynamic_cast<ProcessObject*>(this) != nullptr ? "The filter" : this->AsObject().GetNameOfClass(),
          " cannot run on the cuda back end because ", reason,
          "; choose the back end auto to let the stock class run it."));
    }
  });
  m_BackendUsed = BackendEnum::Auto;
  m_FallbackReason = reason;
  CudaExecutionLog::Add({this->AsObject().GetNameOfClass(), step, m_BackendUsed, reason, 1, 0});
}

bool CudaExecution::WouldUseCuda() {
  bool cuda = false;
  Run(this->AsObject(), m_Backend, [&](const cudafilters::Context& /*context*/) {
    cuda = cudafilters::ResolveBackend(m_Backend) == BackendEnum::Cuda;
  });
  return cuda;
}

void CudaExecution::PrintExecution(std::ostream& os, Indent indent) const {
  os << indent << "Backend: " << m_Backend << '\n';
  if (!m_FallbackReason.empty()) {
    os << indent << "Ran in the stock class because " << m_FallbackReason << '\n';
  } else if (m_BackendUsed != BackendEnum::Auto) {
    os << indent << "Ran on: " << m_BackendUsed << '\n';
  }
}

}  // namespace itk
