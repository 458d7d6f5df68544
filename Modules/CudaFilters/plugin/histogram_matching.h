#pragma once

#include <numeric>

#include "core/base/launch.h"
#include "itkCudaExecutionLog.h"
#include "itkCudaRegistrationBridge.h"
#include "itkHistogramMatchingImageFilter.h"

namespace cudafilters::plugin {

/// The stock filter's piecewise linear map between quantiles (Nyúl et al. 2000). The stock class makes its three
/// histograms on one thread, and this one on all.
template <class Image>
class CudaHistogramMatchingImageFilter : public itk::HistogramMatchingImageFilter<Image, Image> {
 public:
  using StockType = itk::HistogramMatchingImageFilter<Image, Image>;
  using Pointer = itk::SmartPointer<CudaHistogramMatchingImageFilter>;
  itkFactorylessNewMacro(CudaHistogramMatchingImageFilter);
  const char* GetNameOfClass() const override { return "CudaHistogramMatchingImageFilter"; }

 protected:
  void GenerateData() override {
    const Image& source = *this->GetSourceImage();
    bool done = false;
    if (this->GetGenerateReferenceHistogramFromImage() &&
        this->GetOutput()->GetRequestedRegion() == source.GetBufferedRegion()) {
      itk::CudaFiltersBridge::RunOnHost(*this, "", [&] { done = TryMatch(source, *this->GetReferenceImage()); });
    }
    if (!done) {
      itk::CudaExecutionLog::Add(
          {GetNameOfClass(), {}, Backend::Auto, "it is not given two whole, finite images", 1, 0});
      StockType::GenerateData();
    }
  }

 private:
  using Pixel = typename Image::PixelType;
  using Histogram = typename StockType::HistogramType;
  static constexpr std::int64_t kPerTask = 1 << 16;

  static std::int64_t Count(const Image& image) { return image.GetBufferedRegion().GetNumberOfPixels(); }

  // Calls `use(task, first, last)` for runs of pixels.
  template <class Use>
  void ForEachRun(const Image& image, const Use& use) const {
    const Host host{itk::CudaFiltersBridge::Threads(this->GetNumberOfWorkUnits())};
    ParallelFor(host, DivideUp(Count(image), kPerTask), [&](std::int64_t task) {
      const Pixel* pixels = image.GetBufferPointer();
      use(task, pixels + task * kPerTask, pixels + std::min(Count(image), (task + 1) * kPerTask));
    });
  }

  // Fills the histogram, and returns the knots: the minimum, the threshold, the quantiles and the maximum. There are
  // none unless the image is finite.
  std::vector<double> Survey(const Image& image, Histogram& histogram) const {
    const std::int64_t tasks = DivideUp(Count(image), kPerTask);
    std::vector<Pixel> extremes(2 * tasks);
    std::vector<double> sums(tasks);
    ForEachRun(image, [&](std::int64_t task, const Pixel* first, const Pixel* last) {
      extremes[2 * task] = *std::min_element(first, last);
      extremes[2 * task + 1] = *std::max_element(first, last);
      sums[task] = std::accumulate(first, last, 0.0);
    });
    const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(Count(image));
    if (!std::isfinite(mean)) {
      return {};
    }
    const Pixel low = *std::min_element(extremes.begin(), extremes.end());
    const Pixel high = *std::max_element(extremes.begin(), extremes.end());
    const Pixel threshold = this->GetThresholdAtMeanIntensity() ? static_cast<Pixel>(mean) : low;

    using Measurement = typename Histogram::MeasurementVectorType;
    const itk::SizeValueType levels = this->GetNumberOfHistogramLevels();
    Measurement lower(1, threshold);
    Measurement upper(1, high);
    histogram.SetMeasurementVectorSize(1);
    histogram.Initialize(typename Histogram::SizeType(1, levels), lower, upper);
    histogram.SetBinMin(0, 0, low);
    histogram.SetBinMax(0, levels - 1, high);
    histogram.SetToZero();
    std::vector<itk::SizeValueType> counts(tasks * levels);
    ForEachRun(image, [&](std::int64_t task, const Pixel* first, const Pixel* last) {
      Measurement value(1);
      typename Histogram::IndexType bin(1);
      for (const Pixel* pixel = first; pixel != last; ++pixel) {
        value[0] = *pixel;
        if (*pixel >= threshold && histogram.GetIndex(value, bin)) {
          ++counts[task * levels + bin[0]];
        }
      }
    });
    for (std::size_t at = 0; at < counts.size(); ++at) {
      histogram.IncreaseFrequency(at % levels, counts[at]);
    }

    std::vector<double> knots{low, threshold};
    const double step = 1 / (static_cast<double>(this->GetNumberOfMatchPoints()) + 1);
    for (itk::SizeValueType point = 1; point <= this->GetNumberOfMatchPoints(); ++point) {
      knots.push_back(histogram.Quantile(0, static_cast<double>(point) * step));
    }
    knots.push_back(high);
    return knots;
  }

  bool TryMatch(const Image& source, const Image& reference) {
    const auto wanted = Histogram::New();
    const std::vector<double> from = Survey(source, *this->GetModifiableSourceHistogram());
    const std::vector<double> to = Survey(reference, *wanted);
    if (from.empty() || to.empty()) {
      return false;
    }
    this->SetReferenceHistogram(wanted);
    std::vector<double> slopes(from.size());
    for (std::size_t knot = 0; knot + 1 < from.size(); ++knot) {
      const double width = from[knot + 1] - from[knot];
      slopes[knot] = itk::Math::AlmostEquals(width, 0.0) ? 0 : (to[knot + 1] - to[knot]) / width;
    }
    this->AllocateOutputs();
    Pixel* const output = this->GetOutput()->GetBufferPointer();
    ForEachRun(source, [&](std::int64_t task, const Pixel* first, const Pixel* last) {
      std::transform(first, last, output + task * kPerTask, [&](double value) {
        std::size_t knot = 0;  // The first quantile may lie below the threshold, so the knots are not sorted.
        while (knot + 1 < from.size() && value >= from[knot + 1]) {
          ++knot;
        }
        return static_cast<Pixel>(to[knot] + (value - from[knot]) * slopes[knot]);
      });
    });
    Survey(*this->GetOutput(), *this->GetModifiableOutputHistogram());
    this->UpdateProgress(1);
    return true;
  }
};

}  // namespace cudafilters::plugin
