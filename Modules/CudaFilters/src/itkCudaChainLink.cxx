#include <optional>

#include "core/memory/buffer.h"
#include "itkCudaExecution.h"

namespace itk {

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
