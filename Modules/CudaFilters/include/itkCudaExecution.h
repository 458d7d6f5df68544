#ifndef itkCudaExecution_h
#define itkCudaExecution_h

#include <memory>
#include <string>

#include "core/base/context.h"
#include "core/image/image_view.h"
#include "itkProcessObject.h"

namespace itk {

/** \class CudaExecution
 * \brief Where a drop-in class should run, and where it did. Reach it from a stock class's pointer by dynamic_cast.
 * \ingroup CudaFilters
 */
class CudaExecution {
 public:
  using BackendEnum = cudafilters::Backend;

  void SetBackend(BackendEnum backend);
  BackendEnum GetBackend() const { return m_Backend; }

  /** Cuda or Host after an update. Auto before one, or if it ran in the stock class. */
  BackendEnum GetBackendUsed() const { return m_BackendUsed; }
  /** Why the last update ran in the stock class; empty if it did not. */
  const std::string& GetFallbackReason() const { return m_FallbackReason; }

 protected:
  CudaExecution() = default;
  virtual ~CudaExecution() = default;

  /** Calls `job` as CudaFiltersBridge::Run does, and records the back end, here and in CudaExecutionLog. A class that
   * has several kinds of work names the `step`. */
  void RunInCore(const std::function<void(const cudafilters::Context&)>& job, const std::string& step = {});
  /** Records that the stock class is about to run, or throws if CUDA is demanded. `reason` is a clause. */
  void NoteFallback(const std::string& reason, const std::string& step = {});
  /** Whether an update would run on CUDA. */
  bool WouldUseCuda();
  void PrintExecution(std::ostream& os, Indent indent) const;

 private:
  Object& AsObject() { return dynamic_cast<Object&>(*this); }

  BackendEnum m_Backend{BackendEnum::Auto};
  BackendEnum m_BackendUsed{BackendEnum::Auto};
  std::string m_FallbackReason;
};

/** \class CudaChainLink
 * \brief Lets one of our image filters hand its output to the next on the device.
 * \ingroup CudaFilters
 */
class CudaChainLink : public CudaExecution {
 public:
  /** When on, and another of our filters pulls this one's output on CUDA, the pixels never come to the host. The output
   * image is then left empty, as after ReleaseData(), so that anything else that asks for it runs this filter again. */
  void SetKeepOnDevice(bool keep) { m_KeepOnDevice = keep; }
  bool GetKeepOnDevice() const { return m_KeepOnDevice; }
  void KeepOnDeviceOn() { m_KeepOnDevice = true; }
  void KeepOnDeviceOff() { m_KeepOnDevice = false; }

 protected:
  /** Calls `update`, during which `producer`, if it is willing, leaves its output on the device for `DeviceInput`. */
  void UpdateWithHandOver(ProcessObject* producer, const std::function<void()>& update);
  /** The input that the producer left on the device, or null. */
  const cudafilters::ImageView* DeviceInput() const;
  /** Points `view` at device memory, if the consumer is waiting for that and it fits. */
  bool PlaceOnDevice(cudafilters::MutableImageView& view);

 private:
  struct HandOver;

  bool m_KeepOnDevice{false};
  HandOver* m_Incoming{nullptr};
  HandOver* m_Outgoing{nullptr};
};

}  // namespace itk

#endif
