#ifndef itkCudaDropInImageFilter_h
#define itkCudaDropInImageFilter_h

#include "itkCudaExecution.h"
#include "itkCudaFiltersBridge.h"

namespace itk {

/** \class CudaDropInImageFilter
 * \brief Stands between a stock image-to-image filter and our class that replaces it.
 *
 * The stock class keeps its settings, its output information and its requested regions. This one decides between core
 * and the stock implementation, allocates the output, and passes images along a chain on the device.
 *
 * \ingroup CudaFilters
 */
template <typename TStockFilter>
class ITK_TEMPLATE_EXPORT CudaDropInImageFilter : public TStockFilter, public CudaChainLink {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaDropInImageFilter);

  void UpdateOutputData(DataObject* output) override {
    DataObject* primary = this->GetPrimaryInput();
    if (primary == nullptr || !this->GetUnsupportedReason().empty()) {
      return TStockFilter::UpdateOutputData(output);
    }
    // The other inputs go first, so that no stock filter behind one of them is the first to pull our producer.
    const auto* link = dynamic_cast<const CudaChainLink*>(primary->GetSource().GetPointer());
    for (const DataObject::Pointer& input : this->GetInputs()) {
      if (link != nullptr && link->GetKeepOnDevice() && input && input != primary) {
        input->PropagateRequestedRegion();
        input->UpdateOutputData();
      }
    }
    this->UpdateWithHandOver(primary->GetSource(), [&] { TStockFilter::UpdateOutputData(output); });
  }

 protected:
  CudaDropInImageFilter() = default;
  ~CudaDropInImageFilter() override = default;

  /** A clause that says what core lacks for the present settings, or nothing. It may not read any input's pixels. */
  virtual std::string GetUnsupportedReason() const { return {}; }

  /** Fills `output`, the requested region, from `input`, the primary input's buffered region. Either may be on the
   * device, in which case the ITK image has its information and requested region but no pixels. */
  virtual void GenerateInCore(const cudafilters::ImageView& input, const cudafilters::MutableImageView& output,
                              const cudafilters::Context& context) = 0;

  void GenerateData() override {
    if (const std::string reason = this->GetUnsupportedReason(); !reason.empty()) {
      this->NoteFallback(reason);
      return TStockFilter::GenerateData();
    }
    this->RunInCore([&](const cudafilters::Context& context) {
      auto& image = *this->GetOutput();
      auto output = CudaFiltersBridge::ViewLike<void>(image, nullptr,
                                                      CudaFiltersBridge::GeometryOf(image, image.GetRequestedRegion()));
      if (output.geometry.Voxels() > 0 && this->PlaceOnDevice(output)) {
        image.Initialize();
      } else {
        image.SetBufferedRegion(image.GetRequestedRegion());
        image.Allocate();
        output.pixels.data = image.GetBufferPointer();
      }
      if (output.geometry.Voxels() > 0) {
        const cudafilters::ImageView* handed = this->DeviceInput();
        this->GenerateInCore(handed != nullptr ? *handed : CudaFiltersBridge::ViewOf(*this->GetInput()), output,
                             context);
      }
    });
  }

  void PrintSelf(std::ostream& os, Indent indent) const override {
    TStockFilter::PrintSelf(os, indent);
    this->PrintExecution(os, indent);
    os << indent << "KeepOnDevice: " << (this->GetKeepOnDevice() ? "On" : "Off") << '\n';
  }
};

}  // namespace itk

#endif
