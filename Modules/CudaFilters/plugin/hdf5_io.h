#pragma once

#include "core/base/stopwatch.h"
#include "io/hdf5_chunks.h"
#include "itkCompositeTransform.h"
#include "itkCudaExecutionLog.h"
#include "itkCudaSyNExecution.h"
#include "itkDisplacementFieldTransform.h"
#include "itkHDF5TransformIO.h"
#include "plugin/zlib_codec.h"

namespace cudafilters::plugin {

/// Lets the stock class write a compressed file whose 3D fields have one vector, and puts all of them in its place.
template <class Real>
class CudaHDF5TransformIO : public itk::HDF5TransformIOTemplate<Real> {
 public:
  using StockType = itk::HDF5TransformIOTemplate<Real>;
  using Pointer = itk::SmartPointer<CudaHDF5TransformIO>;
  itkFactorylessNewMacro(CudaHDF5TransformIO);

  void Write() override {
    if (!this->GetUseCompression() || this->GetWriteTransformList().size() != 1 || !TryWrite()) {
      StockType::Write();
    }
  }

 private:
  using Composite = itk::CompositeTransform<Real, 3>;
  using FieldTransform = itk::DisplacementFieldTransform<Real, 3>;

  // It states a field's whole grid, so that ITK refuses the file of a program that was killed before the vectors came.
  struct Outline : FieldTransform {
    explicit Outline(const FieldTransform& whole) {
      this->SetDisplacementField(
          itk::CudaFiltersBridge::NewZeroField<typename FieldTransform::DisplacementFieldType>({}));
      this->m_FixedParameters = whole.GetFixedParameters();
    }
  };

  bool TryWrite() {
    Stopwatch stopwatch;
    const auto whole = this->GetWriteTransformList().front();
    std::vector<std::pair<std::size_t, io::PackedParameters>> fields;
    const auto outlineOf = [&](const auto* part, std::size_t position) -> typename Composite::TransformTypePointer {
      const auto* field = dynamic_cast<const FieldTransform*>(part);
      if (field == nullptr || typeid(*field) != typeid(FieldTransform) || field->GetNumberOfParameters() == 0) {
        return nullptr;
      }
      const auto& values = field->GetParameters();
      fields.emplace_back(position, io::PackedParameters(values.data_block(), values.size(), ZlibCodec(true)));
      typename Composite::TransformTypePointer outline = new Outline(*field);
      outline->UnRegister();
      return outline;
    };
    auto outline = outlineOf(whole.GetPointer(), 0);
    if (const auto& given = *whole; typeid(given) == typeid(Composite)) {
      const auto composite = Composite::New();
      for (const auto& part : static_cast<const Composite&>(given).GetTransformQueue()) {
        const auto small = outlineOf(part.GetPointer(), composite->GetNumberOfTransforms() + 1);
        composite->AddTransform(small ? small : part);
      }
      outline = composite;
    }
    if (fields.empty()) {
      return false;
    }
    this->GetWriteTransformList() = {outline.GetPointer()};
    StockType::Write();
    this->GetWriteTransformList() = {whole};
    bool written = true;
    try {
      for (const auto& [position, vectors] : fields) {
        vectors.WriteInto(this->GetFileName(), position);
      }
    } catch (const std::runtime_error&) {
      written = false;
    }
    itk::CudaExecutionLog::Add({"CudaHDF5TransformIO", "Write", written ? Backend::Host : Backend::Auto,
                                written ? "" : "HDF5 refused the fields", 1, stopwatch.Lap()});
    return written;
  }
};

}  // namespace cudafilters::plugin
