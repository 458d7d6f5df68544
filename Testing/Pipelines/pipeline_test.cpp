#include <filesystem>

#include "Examples/Pipelines/mean_distance.h"
#include "Testing/Pipelines/metric_pair.h"
#include "Testing/Support/shell.h"
#include "core/itk_v4/samples.h"
#include "io/image_reader.h"
#include "itkImageMaskSpatialObject.h"
#include "itkImageRegistrationMethodv4.h"

namespace cudafilters {
namespace {

using pipelines::Image;
using pipelines::Optimizer;
using Method = itk::ImageRegistrationMethodv4<Image, Image>;

Image::Pointer ReadHead(const std::string& name, const Affine& motion) {
  const io::Image file = io::ReadImage({DataPath("head/" + name)});
  const Pixels pixels = file.view().pixels;
  return ToItk<float, 3>(Generate(Moved(file.geometry, motion),
                                  [&](const Index3& index, const Vec3& /*point*/) { return pixels.Load(index); }));
}

std::vector<std::string> LoggedSteps(Backend backend) {
  std::vector<std::string> steps;
  for (const auto& entry : itk::CudaExecutionLog::GetEntries()) {
    EXPECT_EQ(entry.fallbackReason, "");
    if (entry.backend == backend) {
      steps.push_back(entry.step.empty() ? entry.className : entry.step);
    }
  }
  return steps;
}

class StockPipeline : public BackendTest {
 protected:
  // Ours has to end within `voxels` of stock, or else as near as stock runs end to each other. Those differ only in
  // their number of threads, and so in the order of their sums.
  template <class Run>
  void ExpectSameEnd(const Run& run, const pipelines::Settings& settings, double voxels) {
    const pipelines::Result stock = run(*fixed, *moving, settings);
    const auto distance = [&](const pipelines::Result& a, const pipelines::Result& b) {
      const auto& spacing = fixed->GetSpacing();
      return pipelines::MeanDistance(*fixed, *a.transform, *b.transform) /
             *std::min_element(spacing.begin(), spacing.end());
    };
    const auto accelerated = [&] {
      const FactoryOn factory(GetParam());
      return run(*fixed, *moving, settings);
    };
    const double ours = distance(accelerated(), stock);
    EXPECT_GT(distance({itk::CudaFiltersBridge::ToTransform<3>({}, {})}, stock), 5 * voxels);
    std::printf("%u iterations; ours ends %.2g voxel from stock\n", stock.iterations, ours);
    double allowed = voxels;
    const itk::ThreadIdType threads = itk::MultiThreaderBase::GetGlobalDefaultNumberOfThreads();
    std::vector<pipelines::Result> reruns{stock};
    while (ours > allowed && reruns.size() <= 12) {
      itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(threads + reruns.size());
      reruns.push_back(run(*fixed, *moving, settings));
      for (const pipelines::Result& earlier : reruns) {
        allowed = std::max(allowed, distance(earlier, reruns.back()));
      }
      std::printf("%zu stock runs allow %.2g voxel\n", reruns.size(), allowed);
    }
    itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(threads);
    EXPECT_LE(ours, allowed);
  }

  Random random{3};
  Image::Pointer fixed = ToItk<float, 3>(Head(random.Grid({24, 26, 22}, 8), Contrast::T1));
  Image::Pointer moving = ToItk<float, 3>(Head(random.Grid({26, 24, 24}, 8), Contrast::T1, random.Pose(3, 4)));
};

TEST_P(StockPipeline, EndsWhereStockDoesOnTheHeadWithEachOptimizer) {
  if (!std::filesystem::exists(DataPath("head"))) {
    GTEST_SKIP() << "There is no data at " << DataPath();
  }
  fixed = ReadHead("t1.nii.gz", {});
  moving = ReadHead("flair.nii.gz", random.Pose(2, 3));
  // ITK's default is 100 iterations a level. Two cores have time only for fewer, on coarser levels.
  const std::vector<pipelines::Level> levels = GetParam() == Backend::Cuda
                                                   ? std::vector<pipelines::Level>{{8, 2, 100}, {4, 1, 100}, {2, 0, 5}}
                                                   : std::vector<pipelines::Level>{{10, 2, 30}, {6, 0, 10}};
  for (const Optimizer optimizer :
       {Optimizer::GradientDescent, Optimizer::RegularStep, Optimizer::Lbfgsb, Optimizer::ConjugateGradient}) {
    SCOPED_TRACE(static_cast<int>(optimizer));
    pipelines::Settings settings{levels, optimizer};
    // ITK 5.2's Mattes can give a wrong first value on a later level, which misleads L-BFGS-B's line search. That
    // optimiser starts every level from the initial parameters, so the last level alone has the same right answer.
    if (optimizer == Optimizer::Lbfgsb && ITK_VERSION_MAJOR == 5 && ITK_VERSION_MINOR < 4) {
      settings.levels = {levels.back()};
    }
    ExpectSameEnd(pipelines::RegisterAffine, settings, 0.05);
  }
  EXPECT_THAT(LoggedSteps(GetParam()),
              testing::IsSupersetOf({"CudaSmoothingRecursiveGaussianImageFilter", "Initialize", "GetValue"}));
}

TEST_P(StockPipeline, EndsWhereStockDoesWithASampledBSpline) {
  ExpectSameEnd(pipelines::RegisterBSpline, {{{1, 1, 8}}, Optimizer::GradientDescent, 0.3, 2}, 0.005);
  EXPECT_THAT(LoggedSteps(GetParam()), testing::IsSupersetOf({"EstimateStepScale", "GetValueAndDerivative"}));
  EXPECT_THAT(LoggedSteps(Backend::Host), testing::IsSupersetOf({"EstimateScales", "SetMetricSamplePoints"}));
}

TEST_P(StockPipeline, DrawsTheSamePointsOnTheSameDomain) {
  const auto mask = itk::ImageMaskSpatialObject<3>::New();
  mask->SetImage(ToItk<unsigned char, 3>(Generate(
      random.Grid({9, 9, 9}, 20), [](const Index3& /*index*/, const Vec3& point) { return Norm(point) < 70; })));
  const auto draw = [&](Method::MetricSamplingStrategyEnum strategy, bool masked) {
    const auto method = Method::New();
    auto& metric = dynamic_cast<Method::ImageMetricType&>(*method->GetModifiableMetric());
    metric.SetFixedImageMask(masked ? mask : nullptr);
    method->SetFixedImage(fixed);
    method->SetMovingImage(moving);
    method->SetInitialTransform(itk::CudaFiltersBridge::ToTransform<3>({}, {}));
    method->SetMetricSamplingStrategy(strategy);
    method->SetMetricSamplingPercentage(masked ? 0.3 : 0.9);
    method->SetShrinkFactorsPerDimension(2, Method::ShrinkFactorsPerDimensionContainerType(masked ? 2 : 1));
    method->MetricSamplingReinitializeSeed(-7);
    method->GetModifiableOptimizer()->SetNumberOfIterations(0);
    method->Update();
    return metric.GetVirtualSampledPointSet()->GetPoints()->CastToSTLConstContainer();
  };
  for (const auto strategy :
       {Method::MetricSamplingStrategyEnum::REGULAR, Method::MetricSamplingStrategyEnum::RANDOM}) {
    for (const bool masked : {false, true}) {
      const auto stock = draw(strategy, masked);
      const FactoryOn factory(GetParam());
      EXPECT_TRUE(draw(strategy, masked) == stock);
      EXPECT_GT(stock.size(), 50U);
      EXPECT_THAT(LoggedSteps(Backend::Host), testing::Contains("SetMetricSamplePoints"));
    }
  }
}

TEST_P(StockPipeline, LeavesAProgramsOwnShrinkingAlone) {
  const auto shrunk = [&] {
    const auto shrink = Method::ShrinkFilterType::New();
    shrink->SetInput(fixed);
    shrink->SetShrinkFactors(2);
    shrink->Update();
    return ValuesOf(*shrink->GetOutput());
  };
  const std::vector<double> stock = shrunk();
  const FactoryOn factory(GetParam());
  EXPECT_EQ(shrunk(), stock);
}

TEST_P(StockPipeline, CoreRefusesWhatItCannotUse) {
  const ImageView view = itk::CudaFiltersBridge::ViewOf(*fixed);
  MetricInputs inputs{{view}, {view}};
  inputs.domain = view.geometry;
  ImageMetric metric(context);
  EXPECT_EQ(metric.Evaluate(inputs, {}).validPoints, view.geometry.Voxels());
  EXPECT_THAT([&] { metric.Evaluate(inputs, {Kind::Mattes, true, 4}); }, RefusesWith("cannot have 4 bins"));
  EXPECT_THAT([&] { metric.Evaluate(inputs, {}, {MetricDerivative::Form::Forces}); }, RefusesWith("no memory"));
  inputs.samples = MetricImage{};
  EXPECT_THAT([&] { metric.Evaluate(inputs, {}); }, RefusesWith("The sampled point set is empty"));
  inputs.moving.view.pixels.type = PixelType::Int32;
  EXPECT_THAT([&] { metric.Evaluate(inputs, {}); }, RefusesWith("The moving image does not suit"));
  EXPECT_THAT([&] { SampleCount(view.geometry, {true, 0}); }, RefusesWith("share of sampled voxels is 0"));
}

ON_BOTH_BACKENDS(StockPipeline);

}  // namespace
}  // namespace cudafilters
