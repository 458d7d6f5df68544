#pragma once

#include "Testing/ITK/itk_images.h"
#include "Testing/Pipelines/factory_on.h"
#include "Testing/Support/backend_test.h"
#include "core/metrics/image_metric.h"
#include "itkCudaExecution.h"
#include "itkCudaStockMetricInstances.h"

namespace cudafilters {

using Kind = ImageMetricSettings::Kind;
inline constexpr std::array<Kind, 4> kKinds{Kind::Mattes, Kind::MeanSquares, Kind::Correlation,
                                            Kind::NeighborhoodCorrelation};

/// The largest difference, over the largest magnitude of `expected`.
template <class Array>
double RelativeError(const Array& found, const Array& expected) {
  const std::vector<double> wanted(expected.begin(), expected.end());
  const double error = LargestDifference({found.begin(), found.end()}, wanted);
  return error == 0 ? 0 : error / LargestDifference(wanted, std::vector<double>(wanted.size()));
}

/// A stock metric, and the one that the factory makes in its place.
template <class Image>
struct MetricPair {
  using Metric = itk::ImageToImageMetricv4<Image, Image>;
  using Mattes = itk::MattesMutualInformationImageToImageMetricv4<Image, Image>;
  using Neighborhood = itk::ANTSNeighborhoodCorrelationImageToImageMetricv4<Image, Image>;

  static typename Metric::Pointer New(Kind kind) {
    switch (kind) {
      case Kind::Mattes:
        return Mattes::New();
      case Kind::MeanSquares:
        return itk::MeanSquaresImageToImageMetricv4<Image, Image>::New();
      case Kind::Correlation:
        return itk::CorrelationImageToImageMetricv4<Image, Image>::New();
      default:
        return Neighborhood::New();
    }
  }

  MetricPair(Kind kind, Backend backend, const Image* fixed, const Image* moving) : stock(New(kind)) {
    const FactoryOn factory(backend);
    ours = New(kind);
    execution().SetBackend(backend);
    for (Metric* metric : both()) {
      metric->SetFixedImage(fixed);
      metric->SetMovingImage(moving);
    }
  }

  std::array<Metric*, 2> both() const { return {stock, ours}; }
  itk::CudaExecution& execution() const { return dynamic_cast<itk::CudaExecution&>(*ours); }

  void Initialize() const {
    stock->Initialize();
    ours->Initialize();
  }

  void ExpectParity(double ofValue = 1e-5, double ofDerivative = 1e-4) const {
    std::array<double, 2> values{};
    std::array<typename Metric::DerivativeType, 2> derivatives;
    stock->GetValueAndDerivative(values[0], derivatives[0]);
    ours->GetValueAndDerivative(values[1], derivatives[1]);
    EXPECT_EQ(ours->GetNumberOfValidPoints(), stock->GetNumberOfValidPoints());
    EXPECT_NEAR(values[1], values[0], ofValue * std::abs(values[0]));
    EXPECT_LE(RelativeError(derivatives[1], derivatives[0]), ofDerivative);
    EXPECT_NEAR(ours->GetValue(), values[0], ofValue * std::abs(values[0]));
  }

  typename Metric::Pointer stock;
  typename Metric::Pointer ours;
};

}  // namespace cudafilters
