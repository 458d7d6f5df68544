#include "itkCudaFiltersFactory.h"

#include <algorithm>

#include "itkVersion.h"

namespace itk {
namespace {

CudaFiltersFactory* RegisteredFactory() {
  for (ObjectFactoryBase* factory : ObjectFactoryBase::GetRegisteredFactories()) {
    if (auto* ours = dynamic_cast<CudaFiltersFactory*>(factory)) {
      return ours;
    }
  }
  return nullptr;
}

}  // namespace

const char* CudaFiltersFactory::GetITKSourceVersion() const {
  return ITK_SOURCE_VERSION;
}

void CudaFiltersFactory::UnRegisterOneFactory() {
  if (CudaFiltersFactory* factory = RegisteredFactory()) {
    ObjectFactoryBase::UnRegisterFactory(factory);
  }
}

void CudaFiltersFactory::Add(const char* stock, const char* ours, CreateObjectFunctionBase* create) {
  if (RegisteredFactory() == nullptr) {
    ObjectFactoryBase::RegisterFactory(Self::New(), InsertionPositionEnum::INSERT_AT_FRONT);
  }
  CudaFiltersFactory& factory = *RegisteredFactory();
  const std::list<std::string> known = factory.GetClassOverrideNames();
  if (std::find(known.begin(), known.end(), stock) == known.end()) {
    factory.RegisterOverride(stock, ours, factory.GetDescription(), true, create);
  }
}

}  // namespace itk
