// This one source instantiates the stock filters for every listed type. It stands alone, so that only a program that
// calls RegisterOneFactory links them.

#include "itkCudaFiltersFactory.hxx"

namespace itk {
namespace {

template <typename... TPixels>
void AddPixelTypes() {
  (CudaFiltersFactory::AddImageType<Image<TPixels, 2>>(), ...);
  (CudaFiltersFactory::AddImageType<Image<TPixels, 3>>(), ...);
}

}  // namespace

void CudaFiltersFactory::RegisterOneFactory() {
  AddPixelTypes<unsigned char, short, unsigned short, float, double>();
  AddListedRegistrationTypes2D();
  AddListedRegistrationTypes3D();
}

}  // namespace itk
