#include <sstream>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "itkCastImageFilter.h"
#include "itkCudaImageToHistogramFilter.h"
#include "itkCudaJointHistogramImageFilter.h"
#include "itkMaskedImageToHistogramFilter.h"
#include "itkRGBPixel.h"
#include "itkVectorImage.h"

namespace cudafilters::histogram_filter_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Floats = itk::Image<float, 3>;
using Mask = itk::Image<unsigned char, 3>;
using Ours = itk::CudaImageToHistogramFilter<Floats>;
using Joint = itk::CudaJointHistogramImageFilter<Floats, Mask>;

template <class Image, class Draw>
typename Image::Pointer Filled(const Geometry& grid, const Draw& draw) {
  auto image = Image::New();
  itk::CudaFiltersBridge::SetGeometry(*image, grid);
  image->Allocate();
  std::generate_n(image->GetBufferPointer(), grid.Voxels(), [&] { return typename Image::PixelType(draw()); });
  return image;
}

template <class Image>
typename Image::Pointer Row(const std::vector<double>& values) {
  Geometry grid;
  grid.size[0] = static_cast<std::int64_t>(values.size());
  auto next = values.begin();
  return Filled<Image>(grid, [&] { return *next++; });
}

template <class Filter>
void Configure(Filter& filter, std::int64_t bins, const std::optional<ValueRange>& range = {}, int components = 1) {
  filter.SetHistogramSize(itk::Array<itk::SizeValueType>(components, bins));
  filter.SetAutoMinimumMaximum(!range);
  if (range) {
    filter.SetHistogramBinMinimum(itk::Array<double>(components, range->low));
    filter.SetHistogramBinMaximum(itk::Array<double>(components, range->high));
  }
}

template <class Filter>
std::vector<std::uint64_t> CountsOf(Filter& filter) {
  filter.Update();
  std::vector<std::uint64_t> counts(filter.GetOutput()->Size());
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    counts[bin] = filter.GetOutput()->GetFrequency(bin);
  }
  return counts;
}

template <class Filter, class Reference>
void ExpectSame(Filter& ours, Reference& stock) {
  EXPECT_EQ(CountsOf(ours), CountsOf(stock));
  EXPECT_EQ(ours.GetOutput()->GetMins(), stock.GetOutput()->GetMins());
  EXPECT_EQ(ours.GetOutput()->GetMaxs(), stock.GetOutput()->GetMaxs());
}

auto FailsWith(const std::string& words) {
  return testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr(words));
}

class HistogramFilter : public BackendTest {
 protected:
  template <class Filter = Ours, class Image>
  typename Filter::Pointer Make(const Image& input) {
    auto filter = Filter::New();
    filter->SetInput(input);
    filter->SetBackend(GetParam());
    return filter;
  }

  template <class Pixel, unsigned int kDimension>
  void CompareWithStock(double low, double high) {
    using Image = itk::Image<Pixel, kDimension>;
    for (Index3 size : {Index3{1, 1, 1}, Index3{31, 29, 7}, Index3{257, 1, 3}, Index3{2, 101, 5}}) {
      size[2] = kDimension == 2 ? 1 : size[2];
      const auto image =
          Filled<Image>(random.Grid(size, 1, kDimension), [&] { return ToPixel<Pixel>(random.Uniform(low, high)); });
      const auto ours = Make<itk::CudaImageToHistogramFilter<Image>>(image);
      const auto stock = itk::Statistics::ImageToHistogramFilter<Image>::New();
      stock->SetInput(image);
      ExpectSame(*ours, *stock);
      for (int trial = 0; trial < 6; ++trial) {
        const auto bins = static_cast<std::int64_t>(std::exp(random.Uniform(0, 8)));
        const double middle = (low + high) / 2;
        const auto range = trial % 2 == 0
                               ? std::optional(ValueRange{random.Uniform(low, middle), random.Uniform(middle, high)})
                               : std::nullopt;
        SCOPED_TRACE(Concat(sizeof(Pixel), " bytes up to ", high, ", ", bins, " bins, trial ", trial));
        Configure(*ours, bins, range);
        Configure(*stock, bins, range);
        ours->SetMarginalScale(1 + 20 * trial);
        stock->SetMarginalScale(1 + 20 * trial);
        ours->SetNumberOfStreamDivisions(1 + trial);
        ExpectSame(*ours, *stock);
        EXPECT_EQ(ours->GetBackendUsed(), GetParam());
      }
    }
  }

  Random random{1};
};

TEST_P(HistogramFilter, MatchesStock) {
  CompareWithStock<unsigned char, 2>(0, 255);
  CompareWithStock<signed char, 3>(-128, 127);
  CompareWithStock<short, 3>(-32768, 32767);
  CompareWithStock<unsigned int, 2>(0, 4e9);
  CompareWithStock<float, 3>(-1000, 3000);
  CompareWithStock<double, 2>(-1e-3, 1e-3);
}

TEST_P(HistogramFilter, MatchesStockOnItsOwnEdges) {
  using Doubles = itk::Image<double, 2>;
  // In the last two ranges, rounding to float moves the edges by many bins.
  for (const ValueRange& range :
       {ValueRange{0, 1}, ValueRange{-7.3, 0}, ValueRange{1e9 + 30, 1e9 + 40}, ValueRange{1e9 - 20, 1e9 + 70}}) {
    const auto stock = itk::Statistics::ImageToHistogramFilter<Doubles>::New();
    stock->SetInput(Row<Doubles>({range.low}));
    Configure(*stock, 10, range);
    stock->Update();
    std::vector<double> values{range.high + 1e-17, range.high + 1e-16};
    std::vector<double> edges = stock->GetOutput()->GetDimensionMins(0);
    edges.push_back(range.high);
    for (const double edge : edges) {
      values.push_back(std::nextafter(edge, -HUGE_VAL));
      for (int ulp = 0; ulp < 7; ++ulp) {
        values.push_back(std::nextafter(values.back(), HUGE_VAL));
      }
    }
    stock->SetInput(Row<Doubles>(values));
    stock->SetNumberOfWorkUnits(1);  // Merging threads' counts by bin centres loses those of bins beyond the maximum.
    const auto ours = Make<itk::CudaImageToHistogramFilter<Doubles>>(stock->GetInput());
    Configure(*ours, 10, range);
    SCOPED_TRACE(range.high);
    ExpectSame(*ours, *stock);
  }
}

TEST_P(HistogramFilter, MatchesStockWithAMillionBins) {
  const auto image = Filled<Floats>(random.Grid({43, 41, 37}, 1), [&] { return random.Uniform(-1000, 3000); });
  const auto stock = itk::Statistics::ImageToHistogramFilter<Floats>::New();
  stock->SetInput(image);
  stock->SetNumberOfWorkUnits(1);
  const auto ours = Make(image);
  Configure(*ours, 1'000'000);
  Configure(*stock, 1'000'000);
  ExpectSame(*ours, *stock);
}

TEST_P(HistogramFilter, MatchesTheMaskedStockFilter) {
  const Geometry grid = random.Grid({23, 19, 11}, 1);
  const auto image = Filled<Floats>(grid, [&] { return random.Uniform(-5, 5); });
  const auto mask = Filled<Mask>(grid, [&] { return random.Uniform(0, 1) < 0.1 ? 255 : 0; });
  const auto stock = itk::Statistics::MaskedImageToHistogramFilter<Floats, Mask>::New();
  stock->SetInput(image);
  stock->SetMaskImage(mask);
  const auto ours = Make(image);
  ours->SetMaskImage(mask);
  ExpectSame(*ours, *stock);
  Configure(*ours, 17, ValueRange{-4, 4});
  Configure(*stock, 17, ValueRange{-4, 4});
  ours->SetNumberOfStreamDivisions(4);
  ExpectSame(*ours, *stock);
}

TEST_P(HistogramFilter, CountsOtherVoxelsApart) {
  const auto filter = Make(Row<Floats>({kNaN, 0, 1, HUGE_VAL, 4, 8, 8, -HUGE_VAL}));
  Configure(*filter, 2);
  EXPECT_THAT(CountsOf(*filter), ElementsAre(3, 2));
  Configure(*filter, 2, ValueRange{1, 4});
  filter->SetNumberOfStreamDivisions(3);
  EXPECT_THAT(CountsOf(*filter), ElementsAre(1, 1));
  EXPECT_EQ(filter->GetNumberOfVoxelsBelowRange(), 1);
  EXPECT_EQ(filter->GetNumberOfVoxelsAboveRange(), 2);
  std::ostringstream text;
  filter->Print(text);
  EXPECT_THAT(text.str(), HasSubstr("NumberOfNonFiniteVoxels: 3"));
  EXPECT_THAT(text.str(), HasSubstr(Concat("Ran on: ", GetParam())));
}

TEST_P(HistogramFilter, StreamsReportsProgressAndAborts) {
  const auto source = itk::CastImageFilter<Mask, Floats>::New();
  source->SetInput(Filled<Mask>(random.Grid({9, 7, 12}, 1), [] { return 1; }));
  const auto filter = Make(source->GetOutput());
  Configure(*filter, 1, ValueRange{0, 2});
  filter->SetNumberOfStreamDivisions(4);
  std::vector<float> progress;
  bool abort = true;
  filter->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) {
    progress.push_back(filter->GetProgress());
    filter->SetAbortGenerateData(abort && progress.back() > 0.4F);
  });
  EXPECT_THROW(filter->Update(), itk::ProcessAborted);

  abort = false;
  progress.clear();
  EXPECT_THAT(CountsOf(*filter), ElementsAre(9 * 7 * 12));
  EXPECT_EQ(source->GetOutput()->GetBufferedRegion().GetSize(2), 3);
  EXPECT_TRUE(std::is_sorted(progress.begin(), progress.end()));
  EXPECT_THAT(progress, testing::Contains(testing::FloatNear(0.75F, 1e-6F)));
}

TEST_P(HistogramFilter, NamesWhatIsWrongAndThenWorks) {
  const auto filter = Make(Row<Floats>({1, 2}));
  const auto update = [&] { filter->Update(); };
  filter->AutoMinimumMaximumOff();
  EXPECT_THAT(update, FailsWith("give a narrower range"));
  Configure(*filter, 0);
  EXPECT_THAT(update, FailsWith("zero bins"));
  Configure(*filter, 4, ValueRange{3, 1});
  EXPECT_THAT(update, FailsWith("range from 3 to 1 is reversed"));
  filter->SetHistogramSize(itk::Array<itk::SizeValueType>());
  EXPECT_THAT(update, FailsWith("HistogramSize has 0 entries"));
  Configure(*filter, 2);
  EXPECT_THAT(CountsOf(*filter), ElementsAre(1, 1));
}

TEST(HistogramFilterFallback, RunsColourImagesInTheStockClass) {
  using Colours = itk::Image<itk::RGBPixel<unsigned char>, 3>;
  const auto filter = itk::CudaImageToHistogramFilter<Colours>::New();
  filter->SetInput(Row<Colours>({0, 0, 200}));
  filter->SetBackend(Backend::Host);
  Configure(*filter, 2, ValueRange{0, 255}, 3);
  EXPECT_THAT(CountsOf(*filter), ElementsAre(2, 0, 0, 0, 0, 0, 0, 1));
  EXPECT_THAT(filter->GetFallbackReason(), HasSubstr("integers, float or double"));
  filter->SetBackend(Backend::Cuda);
  EXPECT_THAT([&] { filter->Update(); }, FailsWith("cannot run on the cuda back end"));
  filter->SetBackend(Backend::Host);
  filter->SetMaskImage(Row<Mask>({1, 1, 0}));
  EXPECT_THAT([&] { filter->Update(); }, FailsWith("cannot use a mask"));

  EXPECT_TRUE((itk::CudaImageToHistogramFilter<itk::VectorImage<float, 2>>::New()));
  EXPECT_TRUE((itk::CudaImageToHistogramFilter<itk::Image<float, 4>>::New()));
}

TEST_P(HistogramFilter, OfPairsIsAnImageOfCounts) {
  const auto filter = Make<Joint>(Row<Floats>({0, 0, 2, 2, kNaN, 9}));
  filter->SetInput2(Row<Mask>({3, 3, 0, 0, 1, 1}));
  filter->SetNumberOfBins({{2, 3}});
  filter->SetRange(0, 0, 2);
  const auto pixels = [&] {
    filter->Update();
    const auto& output = *filter->GetOutput();
    return std::vector(output.GetBufferPointer(),
                       output.GetBufferPointer() + output.GetBufferedRegion().GetNumberOfPixels());
  };
  EXPECT_THAT(pixels(), ElementsAre(0, 2, 0, 0, 2, 0));
  EXPECT_THAT(filter->GetEdges(1), ElementsAre(0, 1, 2, 3));
  EXPECT_NEAR(filter->GetMutualInformation(), std::log(2.0), 1e-15);
  EXPECT_NEAR(filter->GetNormalizedMutualInformation(), 2, 1e-15);
  EXPECT_EQ(filter->GetNumberOfNonFiniteVoxels(), 1);
  EXPECT_EQ(filter->GetNumberOfVoxelsOutOfRange(), 1);
  EXPECT_EQ(filter->GetBackendUsed(), GetParam());

  filter->SetNumberOfBins(2);
  EXPECT_THAT(pixels(), ElementsAre(0, 2, 2, 0));
  filter->SetAutomaticRange(0);
  EXPECT_THAT(pixels(), ElementsAre(2, 1, 2, 0));
  filter->SetMaskImage(Row<Mask>({1, 0, 1, 1, 0, 0}));
  EXPECT_THAT(pixels(), ElementsAre(0, 2, 1, 0));
  std::ostringstream text;
  filter->Print(text);
  EXPECT_THAT(text.str(), HasSubstr("Range 0: automatic"));

  filter->SetRange(1, 2, 1);
  EXPECT_THAT(pixels, FailsWith("is reversed"));
  filter->SetNumberOfBins(0);
  EXPECT_THAT(pixels, FailsWith("zero bins"));
}

ON_BOTH_BACKENDS(HistogramFilter);

}  // namespace
}  // namespace cudafilters::histogram_filter_test
