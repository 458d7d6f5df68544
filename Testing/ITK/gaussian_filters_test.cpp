#include "Testing/ITK/itk_images.h"
#include "Testing/Support/backend_test.h"
#include "itkCudaDiscreteGaussianImageFilter.h"
#include "itkCudaSmoothingRecursiveGaussianImageFilter.h"
#include "itkStreamingImageFilter.h"

namespace cudafilters::gaussian_filters_test {
namespace {

using Volume3 = itk::Image<float, 3>;

class GaussianFilters : public BackendTest {
 protected:
  template <class Image>
  auto Noise(Index3 size) {
    constexpr unsigned int kDimension = Image::ImageDimension;
    size[2] = kDimension == 2 ? 1 : size[2];
    const double low = std::is_signed_v<typename Image::PixelType> ? -100 : 0;
    return ToItk<typename Image::PixelType, kDimension>(
        Generate(random.Grid(size, 1, kDimension), [&](auto...) { return random.Uniform(low, 250); }));
  }

  // Runs our class and its stock class, each set up by `configure`.
  template <class Ours, class Stock, class Configure>
  void ExpectParity(const Index3& size, double relative, const Configure& configure) {
    using Image = typename Stock::InputImageType;
    const auto image = Noise<Image>(size);
    const auto ours = Ours::New();
    const auto stock = Stock::New();
    ours->SetBackend(GetParam());
    for (Stock* filter : std::array<Stock*, 2>{ours, stock}) {
      filter->SetInput(image);
      configure(*filter);
      filter->Update();
    }
    const std::vector<double> truth = ValuesOf(*stock->GetOutput());
    const double scale = LargestDifference(truth, std::vector<double>(truth.size()));
    EXPECT_LE(LargestDifference(ValuesOf(*ours->GetOutput()), truth),
              std::is_integral_v<typename Image::PixelType> ? 1 : relative * scale)
        << typeid(Image).name() << testing::PrintToString(size);
    EXPECT_EQ(ours->GetBackendUsed(), GetParam());
  }

  template <class Image>
  void ExpectDiscreteParity(double relative) {
    const std::array<Index3, 4> sizes{{{71, 67, 5}, {1, 13, 7}, {19, 2, 23}, {17, 19, 21}}};
    for (int trial = 0; trial < 16; ++trial) {
      itk::ConstantBoundaryCondition<Image> constant;
      itk::PeriodicBoundaryCondition<Image> periodic;
      constant.SetConstant(40);
      const Vec3 variance{{random.Uniform(0, 4), random.Uniform(0, 4), trial == 4 ? 300 : random.Uniform(0, 4)}};
      SCOPED_TRACE(trial);
      ExpectParity<itk::CudaDiscreteGaussianImageFilter<Image>, itk::DiscreteGaussianImageFilter<Image>>(
          sizes[trial % 4], relative, [&](auto& filter) {
            filter.SetVariance(variance.entries.data());
            filter.SetUseImageSpacing(trial % 3 == 0);
            filter.SetMaximumError(trial < 8 ? 0.01 : 1e-4);
            filter.SetFilterDimensionality(trial < 12 ? 3 : trial - 12);
            if (trial % 5 == 1) {
              filter.SetInputBoundaryCondition(&constant);
            }
            if (trial % 5 == 1 && trial > 1) {
              filter.SetRealBoundaryCondition(&constant);
            }
            if (trial % 4 == 3 && trial < 8) {
              filter.SetRealBoundaryCondition(&periodic);
            }
          });
    }
  }

  template <class Image>
  void ExpectRecursiveParity() {
    for (const Index3& size : {Index3{71, 37, 5}, Index3{4, 4, 4}, Index3{5, 263, 33}}) {
      for (const double sigma : {0.3, 2.0, 32.0}) {
        SCOPED_TRACE(sigma);
        ExpectParity<itk::CudaSmoothingRecursiveGaussianImageFilter<Image>,
                     itk::SmoothingRecursiveGaussianImageFilter<Image>>(size, 1e-5, [&](auto& filter) {
          filter.SetSigmaArray(
              itk::FixedArray<double, Image::ImageDimension>(std::array{sigma, 1.5, sigma / 2}.data()));
          filter.SetNormalizeAcrossScale(sigma > 1);
        });
      }
    }
  }

  Random random{12};
};
ON_BOTH_BACKENDS(GaussianFilters);

TEST_P(GaussianFilters, DiscreteAgreesWithStock) {
  ExpectDiscreteParity<Volume3>(1e-5);
  ExpectDiscreteParity<itk::Image<std::int16_t, 3>>(0);
  ExpectDiscreteParity<itk::Image<double, 2>>(1e-10);
}

TEST_P(GaussianFilters, RecursiveAgreesWithStock) {
  ExpectRecursiveParity<Volume3>();
  ExpectRecursiveParity<itk::Image<std::uint16_t, 2>>();
  ExpectRecursiveParity<itk::Image<double, 2>>();
}

TEST_P(GaussianFilters, SixteenMillimetresAtHalfAMillimetreIsSmooth) {
  const auto step = ToItk<float, 3>(Generate(CentredGrid({300, 3, 2}, {{0.5, 0.5, 0.5}}),
                                             [](const Index3& /*index*/, const Vec3& point) { return point[0] > 0; }));
  const auto discrete = itk::CudaDiscreteGaussianImageFilter<Volume3>::New();
  discrete->SetBackend(GetParam());
  discrete->SetInput(step);
  discrete->SetVariance(16 * 16);
  discrete->Update();
  // The default width cuts the kernel at one sigma, so the edge rises over 65 voxels.
  const std::vector<double> cut = ValuesOf(*discrete->GetOutput());
  for (int x = 118; x < 183; ++x) {
    EXPECT_THAT(cut[x] - cut[x - 1], testing::DoubleNear(0.015, 0.005)) << x;
  }

  discrete->SetMaximumKernelWidth(1000);
  discrete->SetMaximumError(1e-5);
  const auto recursive = itk::CudaSmoothingRecursiveGaussianImageFilter<Volume3>::New();
  recursive->SetBackend(GetParam());
  recursive->SetInput(step);
  recursive->SetSigma(16);
  std::vector<double> truth(cut.size());
  for (std::size_t i = 0; i < truth.size(); ++i) {
    truth[i] = 0.5 * std::erfc((149.5 - i % 300) / 32 / std::sqrt(2.0));
  }
  discrete->Update();
  recursive->Update();
  EXPECT_LE(LargestDifference(ValuesOf(*discrete->GetOutput()), truth), 1e-4);
  EXPECT_LE(LargestDifference(ValuesOf(*recursive->GetOutput()), truth), 2e-3);
}

TEST_P(GaussianFilters, AWideDiscreteGaussianStreams) {
  const auto image = Noise<Volume3>({5, 6, 150});
  std::array<itk::CudaDiscreteGaussianImageFilter<Volume3>::Pointer, 2> chain;
  for (auto& filter : chain) {
    filter = itk::CudaDiscreteGaussianImageFilter<Volume3>::New();
    filter->SetBackend(GetParam());
    filter->SetUseImageSpacing(false);
  }
  chain[0]->SetInput(image);
  chain[1]->SetInput(chain[0]->GetOutput());
  chain[1]->SetVariance(1000);
  const auto streamer = itk::StreamingImageFilter<Volume3, Volume3>::New();
  streamer->SetInput(chain[1]->GetOutput());
  streamer->SetNumberOfStreamDivisions(5);
  streamer->Update();
  EXPECT_LE(chain[0]->GetOutput()->GetBufferedRegion().GetSize(2), 30 + 2 * 32);
  chain[1]->UpdateLargestPossibleRegion();
  EXPECT_LE(LargestDifference(ValuesOf(*streamer->GetOutput()), ValuesOf(*chain[1]->GetOutput())), 1e-4);
  chain[1]->SetVariance(-1);
  EXPECT_THAT([&] { chain[1]->Update(); },
              testing::ThrowsMessage<itk::ExceptionObject>(testing::HasSubstr("variance is -1")));
}

TEST(GaussianFiltersOfVectors, RunInTheStockClassAndSayWhy) {
  using Field = itk::Image<itk::Vector<float, 2>, 2>;
  const auto field = Field::New();
  field->SetRegions(Field::SizeType::Filled(6));
  field->Allocate(true);
  const auto expectFallback = [&](const auto& filter) {
    filter->SetBackend(Backend::Host);
    filter->SetInput(field);
    filter->Update();
    EXPECT_THAT(filter->GetFallbackReason(), testing::HasSubstr("not plain numbers"));
  };
  expectFallback(itk::CudaSmoothingRecursiveGaussianImageFilter<Field>::New());
  expectFallback(itk::CudaDiscreteGaussianImageFilter<Field>::New());
}

}  // namespace
}  // namespace cudafilters::gaussian_filters_test
