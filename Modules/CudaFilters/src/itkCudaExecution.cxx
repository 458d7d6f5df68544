#include "itkCudaExecution.h"

#include <optional>

#include "core/base/stopwatch.h"
#include "core/image/backend_choice.h"
#include "core/memory/buffer.h"
#include "itkCudaExecutionLog.h"
#include "itkCudaFiltersBridge.h"

namespace itk {
namespace {

// A metric or an estimator is no filter, so it has no progress to report and no abort flag.
void Run(Object& owner, cudafilters::Backend backend, const std::function<void(const cudafilters::Context&)>& job) {
  if (auto* filter = dynamic_cast<ProcessObject*>(&owner)) {
    return CudaFiltersBridge::Run(*filter, backend, job);
  }
  try {
    cudafilters::Context context;
    context.backend = backend;
    job(context);
  } catch (const cudafilters::Error& error) {
    throw ExceptionObject(__FILE__, __LINE__, error.what(), owner.GetNameOfClass());
  }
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

// It lives on the consumer's stack for one update, and ties the two filters together for that long.
struct CudaChainLink::HandOver {
  HandOver(CudaChainLink& from, CudaChainLink& to) : producer(from), consumer(to) {
    producer.m_Outgoing = this;
    consumer.m_Incoming = this;
  }
  ~HandOver() {
    producer.m_Outgoing = nullptr;
    consumer.m_Incoming = nullptr;
  }
  HandOver(const HandOver&) = delete;
  HandOver& operator=(const HandOver&) = delete;

  CudaChainLink& producer;
  CudaChainLink& consumer;
  std::optional<cudafilters::Executor> executor;
  cudafilters::Buffer<std::byte> pixels;
  std::optional<cudafilters::ImageView> view;
};

void CudaChainLink::UpdateWithHandOver(ProcessObject* producer, const std::function<void()>& update) {
  auto* link = dynamic_cast<CudaChainLink*>(producer);
  std::optional<HandOver> handOver;
  if (link != nullptr && link->m_KeepOnDevice && m_Incoming == nullptr && link->WouldUseCuda() &&
      this->WouldUseCuda()) {
    handOver.emplace(*link, *this);
  }
  update();
}

const cudafilters::ImageView* CudaChainLink::DeviceInput() const {
  return m_Incoming != nullptr && m_Incoming->view ? &*m_Incoming->view : nullptr;
}

bool CudaChainLink::PlaceOnDevice(cudafilters::MutableImageView& view) {
  // A second request during one update comes from some other reader, which needs host pixels.
  if (m_Outgoing == nullptr || m_Outgoing->executor) {
    return false;
  }
  cudafilters::Context context;
  context.backend = BackendEnum::Cuda;
  const cudafilters::Executor& executor = m_Outgoing->executor.emplace(context);
  const std::size_t bytes = view.geometry.Voxels() * view.pixels.components * cudafilters::SizeOf(view.pixels.type);
  // Both filters still need room to work in.
  if (!cudafilters::Fits(executor, 4 * bytes)) {
    return false;
  }
  m_Outgoing->pixels = cudafilters::Buffer<std::byte>(executor, bytes);
  executor.Wait();
  view.pixels.data = m_Outgoing->pixels.data();
  view.location = cudafilters::Location::Device;
  m_Outgoing->view = cudafilters::ImageView{
      {view.pixels.data, view.pixels.type, view.pixels.strides, view.pixels.components}, view.geometry, view.location};
  return true;
}

}  // namespace itk
