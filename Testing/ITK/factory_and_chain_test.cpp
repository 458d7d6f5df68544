#include "Testing/ITK/itk_images.h"
#include "Testing/Support/backend_test.h"
#include "core/memory/device_memory.h"
#include "itkChangeInformationImageFilter.h"
#include "itkConvolutionImageFilter.h"
#include "itkCudaExecution.h"
#include "itkCudaFiltersFactory.h"
#include "itkCudaResampleImageFilter.h"
#include "itkDiscreteGaussianImageFilter.h"
#include "itkFFTConvolutionImageFilter.h"
#include "itkImageToHistogramFilter.h"
#include "itkSmoothingRecursiveGaussianImageFilter.h"

namespace cudafilters::factory_and_chain_test {
namespace {

using Image = itk::Image<float, 3>;

template <class Stock>
bool IsOurs() {
  return dynamic_cast<itk::CudaExecution*>(Stock::New().GetPointer()) != nullptr;
}

// Smooths, turns and sharpens, written as a program that knows only the stock classes would.
struct Pipeline {
  explicit Pipeline(const Image* input) {
    smooth->SetInput(input);
    smooth->SetSigma(3);
    turn->SetInput(smooth->GetOutput());
    turn->SetOutputParametersFromImage(input);
    turn->SetTransform(itk::CudaFiltersBridge::ToTransform<3>({Rotation({{1, 2, 3}}, 0.3), {}}, {}));
    sharpen->SetInput(turn->GetOutput());
    sharpen->SetKernelImage(ToItk<float, 3>({CentredGrid({3, 1, 1}, {{1, 1, 1}}), {-1, 3, -1}}));
  }

  std::array<itk::CudaChainLink*, 3> Links() const {
    return {dynamic_cast<itk::CudaChainLink*>(smooth.GetPointer()),
            dynamic_cast<itk::CudaChainLink*>(turn.GetPointer()),
            dynamic_cast<itk::CudaChainLink*>(sharpen.GetPointer())};
  }

  itk::SmoothingRecursiveGaussianImageFilter<Image>::Pointer smooth = decltype(smooth)::ObjectType::New();
  itk::ResampleImageFilter<Image, Image>::Pointer turn = decltype(turn)::ObjectType::New();
  itk::ConvolutionImageFilter<Image>::Pointer sharpen = decltype(sharpen)::ObjectType::New();
};

template <class Filter>
std::vector<double> Updated(const Filter& filter) {
  filter->Update();
  return ValuesOf(*filter->GetOutput());
}

TEST(Factory, SwitchesTheStockClassesOverAndBack) {
  using Slice = itk::Image<short, 2>;
  using Mixed = itk::ResampleImageFilter<Image, itk::Image<double, 3>>;
  const auto count = [] {
    const std::array ours{IsOurs<itk::ConvolutionImageFilter<Image>>(),
                          IsOurs<itk::FFTConvolutionImageFilter<Image>>(),
                          IsOurs<itk::DiscreteGaussianImageFilter<Image, Image>>(),
                          IsOurs<itk::SmoothingRecursiveGaussianImageFilter<Image>>(),
                          IsOurs<itk::ResampleImageFilter<Slice, Slice>>(),
                          IsOurs<itk::Statistics::ImageToHistogramFilter<Image>>(),
                          IsOurs<Mixed>()};
    return std::count(ours.begin(), ours.end(), true);
  };
  EXPECT_EQ(count(), 0);
  itk::CudaFiltersFactory::RegisterOneFactory();
  itk::CudaFiltersFactory::RegisterOneFactory();
  EXPECT_EQ(count(), 6);
  itk::CudaFiltersFactory::Override<itk::CudaResampleImageFilter<Image, itk::Image<double, 3>>, Mixed>();
  EXPECT_EQ(count(), 7);
  itk::CudaFiltersFactory::UnRegisterOneFactory();
  EXPECT_EQ(count(), 0);
}

class Chain : public BackendTest {
 protected:
  Chain() {
    itk::CudaFiltersFactory::RegisterOneFactory();
    ours.emplace(input);
    itk::CudaFiltersFactory::UnRegisterOneFactory();
    for (itk::CudaChainLink* link : ours->Links()) {
      link->SetBackend(GetParam());
    }
  }

  void KeepOnDevice() const {
    for (itk::CudaChainLink* link : ours->Links()) {
      link->KeepOnDeviceOn();
    }
  }

  // Updates our pipeline, and returns how many whole images went up and came down.
  std::pair<std::size_t, std::size_t> Transfers() const {
    const std::size_t bytes = input->GetBufferedRegion().GetNumberOfPixels() * sizeof(float);
    const BusTraffic before = QueryBusTraffic();
    ours->sharpen->Update();
    const BusTraffic after = QueryBusTraffic();
    return {(after.uploadedBytes - before.uploadedBytes + bytes / 2) / bytes,
            (after.downloadedBytes - before.downloadedBytes + bytes / 2) / bytes};
  }

  static std::pair<std::size_t, std::size_t> Each(std::size_t count) {
    return GetParam() == Backend::Cuda ? std::pair(count, count) : std::pair<std::size_t, std::size_t>();
  }

  static constexpr double kTolerance = 1e-5 * 1000;  // The phantom's values reach 1000.

  Image::Pointer input = ToItk<float, 3>(Head(CentredGrid({53, 61, 47}, {{4, 4, 4}}), Contrast::T1));
  Pipeline stock{input};
  std::optional<Pipeline> ours;
};
ON_BOTH_BACKENDS(Chain);

TEST_P(Chain, TheFactoryAloneLeavesEveryOutputOnTheHost) {
  EXPECT_EQ(Transfers(), Each(3));
  EXPECT_LT(LargestDifference(ValuesOf(*ours->sharpen->GetOutput()), Updated(stock.sharpen)), kTolerance);
  EXPECT_LT(LargestDifference(ValuesOf(*ours->smooth->GetOutput()), Updated(stock.smooth)), kTolerance);
  for (const itk::CudaChainLink* link : ours->Links()) {
    EXPECT_EQ(link->GetBackendUsed(), GetParam());
  }
}

TEST_P(Chain, OnRequestThreeFiltersMakeOneUploadAndOneDownload) {
  KeepOnDevice();
  EXPECT_EQ(Transfers(), Each(1));
  EXPECT_LT(LargestDifference(ValuesOf(*ours->sharpen->GetOutput()), Updated(stock.sharpen)), kTolerance);
  EXPECT_EQ(Transfers(), Each(0));
  EXPECT_EQ(QueryDeviceMemory().liveBytes, 0U);
}

TEST_P(Chain, AStockFilterNeverReadsStalePixelsFromIt) {
  KeepOnDevice();
  const auto tap = itk::ChangeInformationImageFilter<Image>::New();
  tap->SetInput(ours->turn->GetOutput());
  for (const double sigma : {3, 6}) {
    ours->smooth->SetSigma(sigma);
    stock.smooth->SetSigma(sigma);
    EXPECT_LT(LargestDifference(Updated(ours->sharpen), Updated(stock.sharpen)), kTolerance);
    EXPECT_LT(LargestDifference(Updated(tap), Updated(stock.turn)), kTolerance);
  }
}

TEST_P(Chain, SeesChangedInformationAGraftAndAnEditOnTheHost) {
  KeepOnDevice();
  for (const Pipeline* pipeline : {&stock, &*ours}) {
    const auto change = itk::ChangeInformationImageFilter<Image>::New();
    change->SetInput(pipeline->smooth->GetOutput());
    change->SetOutputOrigin(input->GetOrigin() + Image::SpacingType(5));
    change->ChangeOriginOn();
    pipeline->turn->SetInput(change->GetOutput());
    pipeline->sharpen->Update();
    const auto grafted = Image::New();
    pipeline->turn->Update();
    grafted->Graft(pipeline->turn->GetOutput());
    grafted->SetPixel({20, 20, 20}, -500);
    pipeline->sharpen->SetInput(grafted);
  }
  EXPECT_LT(LargestDifference(Updated(ours->sharpen), Updated(stock.sharpen)), kTolerance);
  EXPECT_LT(ours->sharpen->GetOutput()->GetPixel({20, 20, 20}), -1500);
}

TEST_P(Chain, TilesWhenTheDeviceIsTooSmallToKeepIt) {
  KeepOnDevice();
  SetDeviceMemoryLimit(input->GetBufferedRegion().GetNumberOfPixels() * sizeof(float));
  EXPECT_NO_THROW(ours->sharpen->Update());
  SetDeviceMemoryLimit(0);
  EXPECT_LT(LargestDifference(ValuesOf(*ours->sharpen->GetOutput()), Updated(stock.sharpen)), kTolerance);
}

}  // namespace
}  // namespace cudafilters::factory_and_chain_test
