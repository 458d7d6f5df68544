#include "Testing/ITK/itk_images.h"
#include "Testing/Support/backend_test.h"
#include "Testing/Support/warps.h"
#include "itkCompositeTransform.h"
#include "itkCudaImageRegistrationFilter.h"
#include "itkTranslationTransform.h"

namespace cudafilters::registration_filter_test {
namespace {

namespace bridge = itk::CudaFiltersBridge;
using testing::HasSubstr;
using Slice = itk::Image<float, 2>;

class RegistrationFilter : public BackendTest {
 protected:
  RegistrationFilter() {
    filter->SetFixedImage(ToItk<float, 2>(fixed));
    filter->SetMovingImage(ToItk<float, 2>(Head(random.Grid({200, 190, 1}, 1.5, 2), Contrast::T2, truth)));
    filter->SetBackend(GetParam());
  }

  double Error() const { return MeanDistance(fixed.view(), bridge::ToAffine(*filter->GetTransform(), ""), truth); }

  Random random{13};
  Affine truth = random.Pose(115, 15, {}, 2);
  TestImage fixed = Head(random.Grid({180, 170, 1}, 1.5, 2), Contrast::T1);
  itk::CudaImageRegistrationFilter<Slice>::Pointer filter = itk::CudaImageRegistrationFilter<Slice>::New();
};
ON_BOTH_BACKENDS(RegistrationFilter);

TEST_P(RegistrationFilter, StockItkReproducesTheOutputOnObliqueFlippedGridsWithAStartIndex) {
  const Affine pose = random.Pose(150, 20);
  const TestImage head = Head(random.Grid({80, 80, 80}, 3), Contrast::T1);
  const auto volume = ToItk<float, 3>(head);
  const auto moving = ToItk<short, 3>(Head(random.Grid({90, 90, 90}, 3), Contrast::T2, pose));
  const auto registration = itk::CudaImageRegistrationFilter<itk::Image<float, 3>, itk::Image<short, 3>>::New();
  registration->SetFixedImage(volume);
  registration->SetMovingImage(moving);
  registration->SetDefaultPixelValue(-1000);
  registration->SetBackend(GetParam());

  // The resampler pulls the registration through its transform input.
  const auto stock = StockResampler(*moving, *volume);
  stock->SetTransformInput(registration->GetTransformOutput());
  stock->SetDefaultPixelValue(-1000);
  stock->Update();
  EXPECT_EQ(registration->GetOutput()->GetBufferedRegion(), volume->GetLargestPossibleRegion());
  EXPECT_LE(LargestDifference(ValuesOf(*registration->GetOutput()), ValuesOf(*stock->GetOutput())), 0.5 + 1e-6);
  EXPECT_LT(MeanDistance(head.view(), bridge::ToAffine(*registration->GetTransform(), ""), pose), 0.3);
  EXPECT_LT(MeanDistance(head.view(), bridge::ToAffine(*registration->GetInverseTransform(), "") * pose, {}), 0.3);
  EXPECT_FALSE(registration->GetDoubtful());
  EXPECT_EQ(registration->GetResult().backend, GetParam());
}

TEST_P(RegistrationFilter, StockItkReproducesADeformationAndUndoesItWithTheInverse) {
  const TestImage scan = Head(random.Grid({200, 190, 1}, 1.5, 2), Contrast::T1, truth);
  const auto moving = ToItk<float, 2>(Rescan(scan.view(), Waves(random, 70, 3, 2), 0.1, 0.01, random));
  filter->SetMovingImage(moving);
  filter->AddChannel(filter->GetFixedImage(), moving, 0.5);
  for (const TransformModel model : {TransformModel::Deformable, TransformModel::BSpline}) {
    filter->SetTransformModel(model);
    const auto stock = StockResampler(*moving, *filter->GetFixedImage());
    stock->SetTransformInput(filter->GetTransformOutput());
    stock->Update();
    const std::vector<double> expected = ValuesOf(*stock->GetOutput());
    EXPECT_LE(LargestDifference(ValuesOf(*filter->GetOutput()), expected),
              1e-5 * *std::max_element(expected.begin(), expected.end()));
    EXPECT_GT(filter->GetResult().deformation->meanDisplacement, 1);
    EXPECT_EQ(filter->GetResult().deformation->channels.at(1).weight, 0.5);
    for (const Vec3& bright : BrightPoints(fixed.view(), 97)) {
      const Slice::PointType point(bright.entries.data());
      const auto back = filter->GetInverseTransform()->TransformPoint(filter->GetTransform()->TransformPoint(point));
      EXPECT_LT(back.EuclideanDistanceTo(point), 0.5);
    }
  }
  filter->ClearChannels();
  filter->Update();
  EXPECT_EQ(filter->GetResult().deformation->channels.size(), 1U);
}

TEST_P(RegistrationFilter, RunsAgainOnlyWhenSomethingChanged) {
  int runs = 0;
  filter->AddObserver(itk::StartEvent(), [&](const itk::EventObject&) { ++runs; });
  filter->Update();
  filter->Update();
  EXPECT_EQ(runs, 1);
  EXPECT_LT(Error(), 0.15);
  filter->SetTransformModel(TransformModel::Similarity);
  filter->Update();
  EXPECT_EQ(runs, 2);
  EXPECT_THAT(filter->GetReport(), HasSubstr("\"similarity\""));
  filter->SetMovingMask(
      ToItk<unsigned char, 2>(Generate(fixed.geometry, [](auto, const Vec3& p) { return p[0] < 60; })));
  filter->Update();
  EXPECT_EQ(runs, 3);
  EXPECT_LT(filter->GetResult().moving.usableVoxels, 200 * 190);
  EXPECT_LT(Error(), 0.15);
}

TEST_P(RegistrationFilter, ComputesTheWholeOutputWhenAPartIsRequested) {
  filter->UpdateOutputInformation();
  Slice::RegionType part = filter->GetOutput()->GetLargestPossibleRegion();
  part.ShrinkByRadius(60);
  filter->GetOutput()->SetRequestedRegion(part);
  filter->GetOutput()->Update();
  EXPECT_EQ(filter->GetOutput()->GetBufferedRegion(), filter->GetFixedImage()->GetLargestPossibleRegion());
  EXPECT_LT(Error(), 0.15);
}

TEST_P(RegistrationFilter, StartsFromALinearCompositeAndJudgesAField) {
  const auto composite = itk::CompositeTransform<double, 2>::New();
  const auto shift = itk::TranslationTransform<double, 2>::New();
  shift->SetOffset(itk::Vector<double, 2>(truth.offset.entries.data()));
  composite->AddTransform(shift);
  composite->AddTransform(bridge::ToTransform<2>(Affine{truth.linear, {}}, {}));
  filter->SetInitialTransform(composite);
  filter->SetNumberOfIterations(0);
  filter->Update();
  EXPECT_LT(Error(), 1e-12);
  const auto warp = bridge::ToTransform<2>(Waves(random, 70, 6, 2).Sampled(fixed.geometry).Then(truth), {});
  filter->SetInitialTransform(warp);
  filter->Update();
  EXPECT_TRUE(filter->GetDoubtful());
  EXPECT_LT(filter->GetTransform()
                ->TransformPoint(Slice::PointType(7.0))
                .EuclideanDistanceTo(warp->TransformPoint(Slice::PointType(7.0))),
            1e-9);
  filter->SetNumberOfIterations(10);
  EXPECT_THAT([&] { filter->Update(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr("not linear")));
}

TEST_P(RegistrationFilter, TakesGuidesAndGivesAnErrorMap) {
  for (const Vec3& point : {Vec3{{40, 0, 0}}, Vec3{{-30, 50, 0}}}) {
    filter->AddLandmark(Slice::PointType(point.entries.data()), Slice::PointType(truth(point).entries.data()));
  }
  filter->ComputeErrorMapOn();
  filter->GetErrorMap()->Update();
  EXPECT_EQ(filter->GetErrorMap()->GetBufferedRegion(), filter->GetFixedImage()->GetLargestPossibleRegion());
  EXPECT_EQ(filter->GetErrorMap()->GetDirection(), filter->GetFixedImage()->GetDirection());
  EXPECT_THAT(ValuesOf(*filter->GetErrorMap()), testing::Each(testing::Gt(0)));
  EXPECT_LT(filter->GetResult().landmarks.at(1).distance, 0.3);
  filter->ClearLandmarks();
  filter->SetFixedGuideLabels(ToItk<unsigned short, 2>(fixed));
  EXPECT_THAT([&] { filter->Update(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr("set them for both")));
}

TEST_P(RegistrationFilter, AbortsFromAProgressObserverAndThenRunsAgain) {
  const auto tag = filter->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) {
    filter->SetAbortGenerateData(filter->GetProgress() > 0.1 && filter->GetProgress() < 1);
  });
  EXPECT_THROW(filter->Update(), itk::ProcessAborted);
  EXPECT_THROW(filter->GetResult(), itk::ExceptionObject);
  filter->RemoveObserver(tag);
  filter->Update();
  EXPECT_LT(Error(), 0.15);
}

TEST_P(RegistrationFilter, NamesABadInputAndPrintsItsSettings) {
  filter->SetFixedMask(ToItk<unsigned char, 2>(Generate(fixed.geometry, [](auto...) { return 0; })));
  EXPECT_THAT([&] { filter->Update(); },
              testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr("fixed mask is empty")));
  std::ostringstream text;
  filter->Print(text);
  EXPECT_THAT(text.str(), HasSubstr("TransformModel: rigid"));
}

}  // namespace
}  // namespace cudafilters::registration_filter_test
