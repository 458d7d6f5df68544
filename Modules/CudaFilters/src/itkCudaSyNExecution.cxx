#include "itkCudaSyNExecution.h"

#include "core/image/backend_choice.h"
#include "itkCudaConvolutionBridge.h"

namespace itk {

cudafilters::SynSmoothing CudaFiltersBridge::SynSmoothingFor(double variance, const cudafilters::Geometry& grid) {
  cudafilters::SynSmoothing settings;
  settings.zeroFaces = variance > 0;
  settings.smoothedShare = variance < 0.5 && variance > 0 ? 1 - variance / 0.5 : 1;
  for (int axis = 0; axis < grid.dimension && variance > 0; ++axis) {
    settings.kernels[axis] =
        CudaConvolutionBridge::DiscreteGaussianKernel(variance, 0.001, static_cast<unsigned int>(grid.size[axis]));
  }
  return settings;
}

cudafilters::Geometry CudaFiltersBridge::GridOfFieldParameters(const double* parameters, int dimension) {
  cudafilters::Geometry grid;
  grid.dimension = dimension;
  for (int axis = 0; axis < dimension; ++axis) {
    grid.size[axis] = static_cast<std::int64_t>(parameters[axis]);
    grid.origin[axis] = parameters[dimension + axis];
    grid.spacing[axis] = parameters[2 * dimension + axis];
    for (int column = 0; column < dimension; ++column) {
      grid.direction[axis][column] = parameters[(3 + axis) * dimension + column];
    }
  }
  return grid;
}

void CudaSyNExecution::RunStep(const char* step, const std::function<void(const cudafilters::Context&)>& job) {
  this->RunInCore(
      [&](const cudafilters::Context& given) {
        // Without the callbacks, because the stock class reports no progress and ignores the abort flag.
        cudafilters::Context context;
        context.threads = given.threads;
        const bool free = cudafilters::RequestedBackend(given.backend) == BackendEnum::Auto;
        context.backend = free && m_OutgrewDevice ? BackendEnum::Host : cudafilters::ResolveBackend(given.backend);
        try {
          job(context);
        } catch (const cudafilters::OutOfDeviceMemory&) {
          if (!free) {
            throw;
          }
          m_OutgrewDevice = true;
          context.backend = BackendEnum::Host;
          job(context);
        }
        cudafilters::BackendWatch::Note(context.backend);
      },
      step);
}

void CudaSyNExecution::WithSyn(const char* step, const std::function<void(cudafilters::Syn&)>& job) {
  this->RunStep(step, [&](const cudafilters::Context& context) {
    if (m_Syn == nullptr || m_Syn->backend() != context.backend) {
      this->Deliver();
      m_CoreHasLevel = false;
      m_Syn = std::make_unique<cudafilters::Syn>(context);
    }
    if (!m_CoreIsAhead) {
      m_Syn->SetFields(this->ViewFields());
    }
    if (m_Level && !m_CoreHasLevel) {
      m_Syn->SetLevel(*m_Level);
      m_CoreHasLevel = true;
    }
    job(*m_Syn);
    m_CoreIsAhead = true;
  });
  if (m_Shared) {
    this->Deliver();
  }
}

void CudaSyNExecution::SetLevel(std::optional<cudafilters::SynLevel> level) {
  if (m_Syn != nullptr) {
    m_Syn->EndLevel();
  }
  m_Level = std::move(level);
  m_CoreHasLevel = false;
}

void CudaSyNExecution::Deliver() {
  if (m_CoreIsAhead) {
    CudaFiltersBridge::WithItkErrors(dynamic_cast<Object&>(*this), [&] { this->CopyFields(*m_Syn); });
    m_CoreIsAhead = false;
  }
}

void CudaSyNExecution::Share() {
  m_Shared = true;
  this->Deliver();
}

}  // namespace itk
