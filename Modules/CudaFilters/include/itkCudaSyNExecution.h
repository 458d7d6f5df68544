#ifndef itkCudaSyNExecution_h
#define itkCudaSyNExecution_h

#include <cstdlib>

#include "core/itk_v4/syn.h"
#include "itkCudaExecution.h"
#include "itkCudaFiltersBridge.h"

namespace itk {
namespace CudaFiltersBridge {

/** A field on `grid` whose vectors are not set. */
template <typename TField>
typename TField::Pointer NewField(const cudafilters::Geometry& grid) {
  auto field = TField::New();
  SetGeometry(*field, grid);
  field->Allocate();
  return field;
}

/** A field of zeros that costs neither time nor memory until it is read. */
template <typename TField>
typename TField::Pointer NewZeroField(const cudafilters::Geometry& grid) {
  using Pixel = typename TField::PixelType;
  struct Zeros : TField::PixelContainer {
    ~Zeros() override { std::free(memory); }
    void* memory = nullptr;
  };
  const SmartPointer<Zeros> zeros = new Zeros;
  zeros->UnRegister();
  zeros->memory = std::calloc(grid.Voxels(), sizeof(Pixel));
  if (zeros->memory == nullptr) {
    throw std::bad_alloc();
  }
  zeros->SetImportPointer(static_cast<Pixel*>(zeros->memory), grid.Voxels());
  auto field = TField::New();
  SetGeometry(*field, grid);
  field->SetPixelContainer(zeros);
  return field;
}

/** ITK's smoothing of a field on `grid`, for a variance in square voxels. */
cudafilters::SynSmoothing SynSmoothingFor(double variance, const cudafilters::Geometry& grid);

/** The grid that a displacement field's fixed parameters state. */
cudafilters::Geometry GridOfFieldParameters(const double* parameters, int dimension);

}  // namespace CudaFiltersBridge

/** \class CudaSyNExecution
 * \brief The part of CudaSyNRegistrationMethod that is compiled once. It knows whether core or the ITK transforms hold
 * the latest fields, and moves them.
 * \ingroup CudaFilters
 */
class CudaSyNExecution : public CudaExecution {
 protected:
  /** The fields that the ITK transforms hold. */
  virtual cudafilters::Syn::Fields ViewFields() const = 0;
  /** Gives the ITK transforms copies of core's fields. */
  virtual void CopyFields(const cudafilters::Syn& syn) = 0;

  /** Calls `job` as RunInCore does. Under Auto, if that does not fit on the device, it and all later ones run on the
   * host. */
  void RunStep(const char* step, const std::function<void(const cudafilters::Context&)>& job);
  /** Calls `job` likewise, once core has the latest fields and the level. */
  void WithSyn(const char* step, const std::function<void(cudafilters::Syn&)>& job);
  void SetLevel(std::optional<cudafilters::SynLevel> level);

  /** Core's grid while its fields are later than ITK's, and otherwise null. */
  const cudafilters::Geometry* GridAhead() const { return m_CoreIsAhead ? &m_Syn->grid() : nullptr; }
  /** Brings ITK's fields up to date. */
  void Deliver();
  /** The program has one of the transforms, and may read or write it at any event. So from now on every step ends with
   * a delivery. */
  void Share();

 private:
  std::unique_ptr<cudafilters::Syn> m_Syn;
  std::optional<cudafilters::SynLevel> m_Level;
  bool m_CoreHasLevel{false};
  bool m_CoreIsAhead{false};
  bool m_Shared{false};
  bool m_OutgrewDevice{false};
};

}  // namespace itk

#endif
