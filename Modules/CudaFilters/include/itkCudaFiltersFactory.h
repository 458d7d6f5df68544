#ifndef itkCudaFiltersFactory_h
#define itkCudaFiltersFactory_h

#include <typeinfo>

#include "itkCreateObjectFunction.h"
#include "itkObjectFactoryBase.h"

namespace itk {

/** \class CudaFiltersFactory
 * \brief Makes the stock classes' New() return our classes, in the whole program, ITK's own code included.
 *
 * RegisterOneFactory() covers convolution, FFT convolution, both Gaussians, resampling and the histogram, for 2D and 3D
 * images of unsigned char, short, unsigned short, float and double, where a filter's images are all of one type. Add
 * others with Override(), or with AddImageType() from itkCudaFiltersFactory.hxx.
 *
 * It also covers four v4 image metrics with their scales estimators, for float and double images, and the common
 * instantiations of ImageRegistrationMethodv4 and SyNImageRegistrationMethod. Add others with AddMetrics() and
 * AddRegistration() from itkCudaFiltersFactoryRegistration.hxx.
 *
 * Like any change to ITK's factories, these calls must not race with a New() on another thread.
 *
 * \ingroup CudaFilters
 */
class CudaFiltersFactory : public ObjectFactoryBase {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaFiltersFactory);

  using Self = CudaFiltersFactory;
  using Superclass = ObjectFactoryBase;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkFactorylessNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaFiltersFactory"; }
  const char* GetITKSourceVersion() const override;
  const char* GetDescription() const override {
    return "CudaFilters' drop-in filters, metrics and registration methods";
  }

  /** Switches over. Filters that exist already stay as they are. A second call changes nothing. */
  static void RegisterOneFactory();
  /** Switches back, and forgets the added types. */
  static void UnRegisterOneFactory();

  /** Switches one stock class over, as in Override<CudaResampleImageFilter<ShortImage, FloatImage>,
   * ResampleImageFilter<ShortImage, FloatImage>>(). */
  template <typename TOurs, typename TStock>
  static void Override() {
    static_assert(std::is_base_of_v<TStock, TOurs>, "Our class has to derive from the one that it replaces.");
    Add(typeid(TStock).name(), typeid(TOurs).name(), CreateObjectFunction<TOurs>::New());
  }

  /** Switches all six classes over for one scalar image type. It is defined in itkCudaFiltersFactory.hxx. */
  template <typename TImage>
  static void AddImageType();

  /** Switches the four metrics over, with their RegistrationParameterScalesFromPhysicalShift. */
  template <typename TFixedImage, typename TMovingImage = TFixedImage>
  static void AddMetrics();

  /** Switches one instantiation of ImageRegistrationMethodv4 or SyNImageRegistrationMethod over. */
  template <typename TStockRegistration>
  static void AddRegistration();

 protected:
  CudaFiltersFactory() = default;
  ~CudaFiltersFactory() override = default;

 private:
  static void AddListedRegistrationTypes2D();
  static void AddListedRegistrationTypes3D();
  static void Add(const char* stock, const char* ours, CreateObjectFunctionBase* create);
};

}  // namespace itk

#endif
