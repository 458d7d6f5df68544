#include "Testing/ITK/itk_images.h"
#include "Testing/Support/backend_test.h"
#include "Testing/Support/plain_grid.h"
#include "itkCudaLabelOverlapImageFilter.h"
#include "itkCudaSetIntersectionImageFilter.h"
#include "itkStreamingImageFilter.h"

namespace cudafilters::set_filters_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Plane = itk::Image<float, 2>;
using Stack = itk::Image<float, 3>;

class SetFilters : public BackendTest {
 protected:
  template <class Filter>
  static typename Filter::Pointer Make() {
    auto filter = Filter::New();
    filter->SetBackend(GetParam());
    return filter;
  }

  static auto From(const Index3& size, const std::vector<float>& values) {
    Geometry grid = PlainGrid(2, size);
    grid.start = {10, 10, 0};
    return ToItk<float, 2>({grid, values});
  }

  static void ExpectAbortAndRecovery(itk::ProcessObject& filter) {
    filter.Modified();
    const auto tag = filter.AddObserver(itk::ProgressEvent(), [&](const auto&) { filter.AbortGenerateDataOn(); });
    EXPECT_THROW(filter.Update(), itk::ProcessAborted);
    filter.RemoveObserver(tag);
    filter.Update();
    std::ostringstream text;
    filter.Print(text);
    EXPECT_THAT(text.str(), HasSubstr("Ran on: " + NameOf(GetParam())));
  }
};
ON_BOTH_BACKENDS(SetFilters);

TEST_P(SetFilters, IntersectRowsAndFollowChanges) {
  const auto filter = Make<itk::CudaSetIntersectionImageFilter<Plane, Plane>>();
  filter->SetInput(From({4, 3, 1}, {1, 1, 1, 0, /**/ 0, 0, 0, 0, /**/ 0, 0, -2, 0}));
  filter->Update();
  EXPECT_THAT(ValuesOf(*filter->GetOutput()), ElementsAre(3, 0, 1, 0, 0, 0, 1, 0, 1));
  filter->SetMeasure(SetMeasure::Dice);
  filter->SetMethod(IntersectionMethod::Sparse);
  filter->Update();
  EXPECT_THAT(ValuesOf(*filter->GetOutput()), ElementsAre(1, 0, 0.5, 0, 0, 0, 0.5, 0, 1));
  EXPECT_EQ(filter->GetMethodUsed(), IntersectionMethod::Sparse);
  filter->SetMeasure(SetMeasure::Count);
  filter->SetInput2(From({4, 2, 1}, {1, 1, 0, 0, /**/ 1, 1, 1, 1}));
  ExpectAbortAndRecovery(*filter);
  EXPECT_THAT(ValuesOf(*filter->GetOutput()), ElementsAre(2, 3, 0, 0, 0, 1));
  filter->SetInput2(From({2, 2, 1}, {1, 1, 0, 0}));
  EXPECT_THAT([&] { filter->Update(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr("different sizes")));
}

TEST_P(SetFilters, StreamTheMatrixOfSlices) {
  // Slice z holds its first z pixels.
  const auto slices =
      ToItk<float, 3>(Generate(PlainGrid(3, {5, 4, 20}), [](const Index3& index, const Vec3& /*point*/) {
        return index[1] * 5 + index[0] < index[2];
      }));
  const auto filter = Make<itk::CudaSetIntersectionImageFilter<Stack, Plane>>();
  filter->SetInput(slices);
  const auto streamer = itk::StreamingImageFilter<Plane, Plane>::New();
  streamer->SetInput(filter->GetOutput());
  streamer->SetNumberOfStreamDivisions(4);
  streamer->Update();
  EXPECT_EQ(filter->GetOutput()->GetBufferedRegion().GetNumberOfPixels(), 100U);
  EXPECT_EQ(
      ValuesOf(*streamer->GetOutput()),
      ValuesOf(*ToItk<float, 2>(Generate(PlainGrid(2, {20, 20, 1}), [](const Index3& index, const Vec3& /*point*/) {
        return std::min(index[0], index[1]);
      }))));
}

TEST_P(SetFilters, OverlapLabelsAndTellTheNextFilterTheSize) {
  const auto filter = Make<itk::CudaLabelOverlapImageFilter<Plane, Plane, Plane>>();
  int runs = 0;
  filter->AddObserver(itk::StartEvent(), [&](const auto&) { ++runs; });
  const auto source = itk::StreamingImageFilter<Plane, Plane>::New();
  source->SetInput(From({3, 2, 1}, {0, 5, 5, 5, 9, 9}));
  filter->SetSourceImage(source->GetOutput());
  filter->SetTargetImage(From({3, 2, 1}, {5, 5, 5, 1e6, 1e6, 5}));
  const auto next = itk::StreamingImageFilter<Plane, Plane>::New();
  next->SetInput(filter->GetOutput());
  next->Update();
  EXPECT_THAT(ValuesOf(*next->GetOutput()), ElementsAre(1, 0, 2, 1, 1, 1));
  EXPECT_THAT(filter->GetSourceLabels(), ElementsAre(0, 5, 9));
  EXPECT_THAT(filter->GetTargetLabels(), ElementsAre(5, 1'000'000));
  EXPECT_EQ(filter->GetDiceCoefficient(5), 4.0 / 7);
  EXPECT_EQ(filter->GetJaccardCoefficient(), 2.0 / 9);
  filter->Update();
  EXPECT_EQ(runs, 1);
  EXPECT_EQ(filter->GetOutput()->GetLargestPossibleRegion().GetNumberOfPixels(), 6U);

  filter->GenerateMatrixOff();
  ExpectAbortAndRecovery(*filter);
  EXPECT_THAT(ValuesOf(*filter->GetOutput()), ElementsAre(0));
  EXPECT_EQ(filter->GetTotalOverlap(), 2.0 / 6);

  const auto elsewhere = From({3, 2, 1}, std::vector<float>(6));
  elsewhere->SetSpacing(2.0);
  filter->SetTargetImage(elsewhere);
  EXPECT_THAT([&] { filter->Update(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr("physical space")));
}

TEST_P(SetFilters, RefuseAMatrixOfTooManyLabels) {
  const auto ramp =
      ToItk<float, 3>(Generate(PlainGrid(3, {30, 30, 30}), [](const Index3& index, const Vec3& /*point*/) {
        return Offset(index, {1, 30, 900});
      }));
  const auto filter = Make<itk::CudaLabelOverlapImageFilter<Stack>>();
  filter->SetSourceImage(ramp);
  filter->SetTargetImage(ramp);
  EXPECT_THAT([&] { filter->Update(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr("27000 by 27000")));
  filter->GenerateMatrixOff();
  filter->Update();
  EXPECT_EQ(filter->GetOverlap().pairs.size(), 27000U);
  EXPECT_EQ(filter->GetDiceCoefficient(), 1);
}

}  // namespace
}  // namespace cudafilters::set_filters_test
