#include "Testing/ITK/itk_images.h"
#include "Testing/Support/backend_test.h"
#include "core/registration/metric.h"
#include "core/resampling/resample.h"
#include "itkCorrelationImageToImageMetricv4.h"
#include "itkMattesMutualInformationImageToImageMetricv4.h"
#include "itkMeanSquaresImageToImageMetricv4.h"
#include "itkNearestNeighborInterpolateImageFunction.h"

namespace cudafilters::stock_parity_test {
namespace {

namespace bridge = itk::CudaFiltersBridge;

class StockParity : public BackendTest {
 protected:
  template <class Pixel, unsigned int kDimension>
  void ExpectSameResampling(const Index3& size, double tolerance) {
    using Image = itk::Image<Pixel, kDimension>;
    const auto noise = [&](auto...) { return random.Uniform(1, 1000); };
    const auto moving = ToItk<Pixel, kDimension>(Generate(random.Grid(size, 2, kDimension), noise));
    const Geometry grid = random.Grid({23, 19, kDimension == 2 ? 1 : 17}, 1.5, kDimension);
    const Affine map = random.Pose(40, 1, {}, kDimension) * Affine{Diagonal({{1.2, 0.8, 1}}), {}};
    const auto stock = StockResampler(*moving, *ToItk<float, kDimension>(Generate(grid, noise)));
    stock->SetTransform(bridge::ToTransform<kDimension>(map, random.Direction(kDimension)));
    stock->SetDefaultPixelValue(-5);
    for (const Interpolation interpolation : {Interpolation::Linear, Interpolation::Nearest}) {
      if (interpolation == Interpolation::Nearest) {
        stock->SetInterpolator(itk::NearestNeighborInterpolateImageFunction<Image>::New());
      }
      stock->Update();
      std::vector<double> ours(grid.Voxels());
      Resample(bridge::ViewOf(*moving), MutableViewOf(ours.data(), grid), {map, interpolation, -5}, context);
      EXPECT_GT(*std::max_element(ours.begin(), ours.end()), 0);
      EXPECT_LE(LargestDifference(ours, ValuesOf(*stock->GetOutput())),
                interpolation == Interpolation::Nearest ? 0 : 1000 * tolerance);
    }
  }

  Random random{11};
};
ON_BOTH_BACKENDS(StockParity);

TEST_P(StockParity, Resampling) {
  for (const Index3& size : {Index3{13, 17, 11}, Index3{29, 7, 1}, Index3{1, 9, 23}, Index3{16, 16, 3}}) {
    ExpectSameResampling<float, 3>(size, 1e-5);
    ExpectSameResampling<short, 3>(size, 1e-10);
    ExpectSameResampling<float, 2>({size[0], size[1], 1}, 1e-5);
  }
}

TEST_P(StockParity, MetricValuesAndValidPointsUnderPartialOverlap) {
  using Image = itk::Image<double, 3>;
  const auto mattes = itk::MattesMutualInformationImageToImageMetricv4<Image, Image>::New();
  mattes->SetNumberOfHistogramBins(32);
  const std::vector<std::pair<Metric, itk::ImageToImageMetricv4<Image, Image>::Pointer>> pairs{
      {Metric::MutualInformation, mattes},
      {Metric::Correlation, itk::CorrelationImageToImageMetricv4<Image, Image>::New()},
      {Metric::MeanSquares, itk::MeanSquaresImageToImageMetricv4<Image, Image>::New()}};
  const TestImage fixed = Head(random.Grid({37, 41, 31}, 4), Contrast::T1);
  const TestImage moving = Head(random.Grid({43, 29, 35}, 4), Contrast::T2);
  const Affine map = random.Pose(3, 2);
  for (const auto& [metric, stock] : pairs) {
    SCOPED_TRACE(metric);
    stock->SetFixedImage(ToItk<double, 3>(fixed));
    stock->SetMovingImage(ToItk<double, 3>(moving));
    stock->SetMovingTransform(bridge::ToTransform<3>(map, {}));
    stock->SetUseMovingImageGradientFilter(false);
    stock->Initialize();
    const MetricValue ours = EvaluateMetric({fixed.view(), moving.view()}, map, {metric, 32}, context);
    EXPECT_NEAR(ours.cost, stock->GetValue(), 1e-5 * std::abs(ours.cost));
    EXPECT_EQ(ours.validPoints, static_cast<std::int64_t>(stock->GetNumberOfValidPoints()));
    EXPECT_LT(ours.validPoints, fixed.geometry.Voxels());
  }
}

}  // namespace
}  // namespace cudafilters::stock_parity_test
