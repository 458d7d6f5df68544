#ifndef itkCudaImageMetricBridge_h
#define itkCudaImageMetricBridge_h

#include "core/metrics/image_metric.h"
#include "itkCudaExecution.h"
#include "itkCudaFiltersBridge.h"
#include "itkSpatialObject.h"

namespace itk {
namespace CudaFiltersBridge {

/** An image whose version is its modified time. */
template <typename TImage>
cudafilters::MetricImage MetricImageOf(const TImage& image) {
  return {ViewOf(image), std::max(image.GetMTime(), image.GetPixelContainer()->GetMTime()), PhysicalToIndexOf(image)};
}

/** A point set that may be missing or empty. Its container is a vector. */
template <typename TPointSet>
cudafilters::MetricImage MetricPointsOf(const TPointSet* set) {
  cudafilters::MetricImage list;
  list.view.geometry.size[0] = set != nullptr ? set->GetNumberOfPoints() : 0;
  if (list.view.geometry.size[0] > 0) {
    constexpr int Dimension = TPointSet::PointDimension;
    list.view.pixels = {set->GetPoints()->ElementAt(0).GetDataPointer(),
                        cudafilters::PixelTypeOf<typename TPointSet::PointType::ValueType>(),
                        cudafilters::DenseStrides(list.view.geometry.size, Dimension), Dimension};
    list.version = std::max(set->GetMTime(), set->GetPoints()->GetMTime());
  }
  return list;
}

/** What a metric is set to, without its pixel types. Masks and the fixed transform may be null. */
template <typename TReal, unsigned int VDimension>
struct MetricParts {
  cudafilters::MetricImage fixed;
  cudafilters::MetricImage moving;
  const SpatialObject<VDimension>* fixedMask;
  const SpatialObject<VDimension>* movingMask;
  const ImageBase<VDimension>* domain;
  std::optional<cudafilters::MetricImage> samples;
  const Transform<TReal, VDimension, VDimension>* fixedTransform;
  const Transform<TReal, VDimension, VDimension>* movingTransform;
  ThreadIdType threads;
};

/** A clause that names what core lacks for these parts, or nothing. */
template <typename TReal, unsigned int VDimension>
std::string WhyNoMetric(const MetricParts<TReal, VDimension>& parts);

}  // namespace CudaFiltersBridge

/** \class CudaImageMetricExecution
 * \brief The part of a drop-in metric that is compiled once for each dimension and computation type. It owns the
 * uploaded images. \ingroup CudaFilters
 */
class CudaImageMetricExecution : public CudaExecution {
 protected:
  /** Drops the uploads, and measures Mattes' ranges if they are wanted. New uploads wait until something needs them. */
  template <typename TReal, unsigned int VDimension>
  void InitializeInCore(const CudaFiltersBridge::MetricParts<TReal, VDimension>& parts,
                        cudafilters::MattesRanges* ranges);

  /** `derivative` is null, or has room for every parameter of the moving transform. */
  template <typename TReal, unsigned int VDimension>
  cudafilters::MetricResult EvaluateInCore(const CudaFiltersBridge::MetricParts<TReal, VDimension>& parts,
                                           const cudafilters::ImageMetricSettings& settings, TReal* derivative);

  /** For a SyN whose loop is in core: a clause that says what core lacks for this metric, or nothing. */
  virtual std::string WhyNotForSyN() const = 0;
  virtual cudafilters::ImageMetricSettings GetCoreSettings() const = 0;
  virtual void AcceptFromSyN(const cudafilters::MetricResult& result) = 0;

  /** Such a SyN leaves this to bring the metric up to date, if anything else evaluates it. */
  std::function<void()> m_CatchUp;

 private:
  template <typename TStockMethod>
  friend class CudaSyNRegistrationMethod;

  /** Under Auto, a metric that does not fit on the device moves to the host. */
  void WithCore(cudafilters::Context context, ThreadIdType threads,
                const std::function<void(cudafilters::ImageMetric&)>& job);

  std::unique_ptr<cudafilters::ImageMetric> m_Core;
  std::pair<BackendEnum, int> m_CoreRunsOn{};
  bool m_OutgrewDevice{false};
};

}  // namespace itk

#endif
