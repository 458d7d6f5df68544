#include "Testing/ITK/itk_images.h"
#include "Testing/Support/backend_test.h"
#include "Testing/Support/moving_series.h"
#include "itkCudaMotionCorrectionImageFilter.h"

namespace cudafilters::motion_filter_test {
namespace {

namespace bridge = itk::CudaFiltersBridge;
using testing::HasSubstr;

template <unsigned int kSpace>
auto ToItkSeries(const TestSeries& series) {
  using Image = itk::Image<float, kSpace + 1>;
  auto image = Image::New();
  typename Image::RegionType region;
  auto spacing = image->GetSpacing();
  auto origin = image->GetOrigin();
  auto direction = image->GetDirection();
  for (unsigned int axis = 0; axis < kSpace; ++axis) {
    region.SetSize(axis, series.geometry.size[axis]);
    region.SetIndex(axis, series.geometry.start[axis]);
    spacing[axis] = series.geometry.spacing[axis];
    origin[axis] = series.geometry.origin[axis];
    std::copy_n(series.geometry.direction[axis].entries.begin(), kSpace, direction[axis]);
  }
  region.SetSize(kSpace, series.size());
  spacing[kSpace] = 2.5;
  image->SetRegions(region);
  image->SetSpacing(spacing);
  image->SetOrigin(origin);
  image->SetDirection(direction);
  image->Allocate();
  std::copy(series.voxels.begin(), series.voxels.end(), image->GetBufferPointer());
  return image;
}

class MotionFilter : public BackendTest {
 protected:
  Random random{3};
};
ON_BOTH_BACKENDS(MotionFilter);

TEST_P(MotionFilter, CorrectsA4DImageAndRunsAgainForAnotherReference) {
  TestSeries series{random.Grid({72, 72, 72}, 2.8)};
  for (int volume = 0; volume < 3; ++volume) {
    series.AddHead(random.Pose(2, 2));
  }
  const auto filter = itk::CudaMotionCorrectionImageFilter<itk::Image<float, 4>>::New();
  filter->SetInput(ToItkSeries<3>(series));
  filter->SetBackend(GetParam());
  EXPECT_THROW(filter->GetResult(), itk::ExceptionObject);
  for (const int reference : {1, 0}) {
    filter->Update();
    EXPECT_LT(series.Error(bridge::ToAffine(*filter->GetTransform(2), ""), 2, reference), 0.1);
    filter->SetReferenceVolume(0);
  }
  EXPECT_THROW(filter->GetTransform(3), itk::ExceptionObject);
  EXPECT_FALSE(filter->GetDoubtful());
  EXPECT_FLOAT_EQ(filter->GetProgress(), 1);
  std::ostringstream printed;
  filter->Print(printed);
  EXPECT_THAT(printed.str(), HasSubstr("Ran on: " + NameOf(GetParam())));
  filter->SetReferenceVolume(3);
  EXPECT_THAT([&] { filter->Update(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr("has no volume 3")));
}

TEST_P(MotionFilter, StockItkReproducesASeriesOfSlicesOnTheReferencesGrid) {
  TestSeries series{random.Grid({110, 110, 1}, 2, 2)};
  series.AddHead({});
  series.AddHead(random.Pose(4, 3, {}, 2));
  const auto reference = ToItk<float, 2>(Head(random.Grid({120, 130, 1}, 1.8, 2), Contrast::T2));
  const auto filter = itk::CudaMotionCorrectionImageFilter<itk::Image<float, 3>>::New();
  filter->SetInput(ToItkSeries<2>(series));
  filter->SetReferenceImage(reference);
  filter->SetInterpolation(Interpolation::Linear);
  filter->SetBackend(GetParam());
  filter->Update();
  EXPECT_LT(series.Error(bridge::ToAffine(*filter->GetTransform(1), ""), 1, 0), 0.1);
  EXPECT_EQ(filter->GetOutput()->GetSpacing()[2], 2.5);

  const auto slice = ToItk<float, 2>({series.geometry, {series.volume(1), series.volume(2)}});
  const auto stock = StockResampler(*slice, *reference);
  stock->SetTransform(filter->GetTransform(1));
  stock->Update();
  const std::vector<double> ours = ValuesOf(*filter->GetOutput());
  ASSERT_EQ(ours.size(), 2 * 120 * 130);
  EXPECT_LT(LargestDifference({ours.begin() + 120 * 130, ours.end()}, ValuesOf(*stock->GetOutput())), 0.01);

  filter->UseReferenceGridOff();
  filter->UpdateLargestPossibleRegion();
  EXPECT_EQ(ValuesOf(*filter->GetOutput()).size(), series.voxels.size());
}

TEST_P(MotionFilter, ACtIsFilledWithAirUnlessAValueIsSet) {
  TestSeries series{random.Grid({110, 110, 1}, 2, 2)};
  series.AddHead({});
  series.AddHead(random.Pose(4, 3, {}, 2));
  for (float& value : series.voxels) {
    value = value > 0 ? std::min(value, 200.F) : -1000;
  }
  const auto filter = itk::CudaMotionCorrectionImageFilter<itk::Image<float, 3>>::New();
  filter->SetInput(ToItkSeries<2>(series));
  filter->SetBackend(GetParam());
  filter->Update();
  EXPECT_EQ(filter->GetResult().fill, -1000);
  filter->SetDefaultPixelValue(0);
  filter->Update();
  EXPECT_EQ(filter->GetResult().fill, 0);
}

}  // namespace
}  // namespace cudafilters::motion_filter_test
