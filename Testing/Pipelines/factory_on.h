#pragma once

#include <cstdlib>

#include "itkCudaExecutionLog.h"
#include "itkCudaFiltersFactory.h"

namespace cudafilters {

/// While it lives, the factory is on and its classes run on one back end. The log starts empty.
class FactoryOn {
 public:
  explicit FactoryOn(Backend backend) {
    setenv("CUDAFILTERS_BACKEND", NameOf(backend).c_str(), 1);
    itk::CudaFiltersFactory::RegisterOneFactory();
    itk::CudaExecutionLog::Clear();
  }
  ~FactoryOn() {
    itk::CudaFiltersFactory::UnRegisterOneFactory();
    setenv("CUDAFILTERS_BACKEND", before_.c_str(), 1);
  }
  FactoryOn(const FactoryOn&) = delete;
  FactoryOn& operator=(const FactoryOn&) = delete;

 private:
  std::string before_ = NameOf(RequestedBackend(Backend::Auto));
};

}  // namespace cudafilters
