#include "Examples/Pipelines/syn.h"

#include "Testing/Pipelines/metric_pair.h"
#include "core/memory/device_memory.h"
#include "itkImageMaskSpatialObject.h"

namespace cudafilters::syn_test {
namespace {

using pipelines::Image;
using pipelines::SyN;
using Field = SyN::DisplacementFieldType;
using Change = std::function<void(SyN&)>;

std::vector<double> ComponentsOf(const Field& field) {
  const double* first = field.GetBufferPointer()->GetDataPointer();
  return {first, first + 3 * field.GetBufferedRegion().GetNumberOfPixels()};
}

std::vector<double> Deformation(SyN& method) {
  std::vector<double> both = ComponentsOf(*method.GetTransform()->GetDisplacementField());
  const std::vector<double> inverse = ComponentsOf(*method.GetTransform()->GetInverseDisplacementField());
  both.insert(both.end(), inverse.begin(), inverse.end());
  return both;
}

void OnIteration(SyN& method, const std::function<void()>& observe) {
  method.AddObserver(itk::IterationEvent(), [observe](const itk::EventObject& event) {
    if (!itk::MultiResolutionIterationEvent().CheckEvent(&event)) {
      observe();
    }
  });
}

// The calls of a step, or with "" those that were left to the stock class.
std::uint64_t Calls(const std::string& step, Backend backend) {
  std::uint64_t calls = 0;
  for (const auto& entry : itk::CudaExecutionLog::GetEntries()) {
    calls += entry.backend == backend && (step.empty() || entry.step == step) ? entry.calls : 0;
  }
  return calls;
}

class SynLoop : public BackendTest {
 protected:
  static constexpr std::uint64_t kIterations = 6;

  Geometry FromZero(const Index3& size) {
    Geometry grid = random.Grid(size, 9);
    grid.origin = grid.IndexToPhysical().offset;
    grid.start = {};
    return grid;
  }

  // The texture keeps windows from being flat, where rounding errors would decide the forces.
  Image::Pointer Textured(const Geometry& grid, const Affine& motion) {
    TestImage head = Head(grid, Contrast::T1, motion);
    const float brightest = *std::max_element(head.voxels.begin(), head.voxels.end());
    for (float& voxel : head.voxels) {
      voxel += brightest * static_cast<float>(random.Uniform(0, 0.2));
    }
    return ToItk<float, 3>(head);
  }

  auto Ball(double radius) {
    auto mask = itk::ImageMaskSpatialObject<3>::New();
    mask->SetImage(ToItk<unsigned char, 3>(
        Generate(random.Grid({15, 15, 15}, 12),
                 [&](const Index3& /*index*/, const Vec3& point) { return Norm(point) < radius; })));
    return mask;
  }

  static SyN::ImageMetricType::Pointer NewMetric(Kind kind, bool gradientFilter = false) {
    auto metric = MetricPair<Image>::New(kind);
    metric->SetUseMovingImageGradientFilter(gradientFilter);
    metric->SetUseFixedImageGradientFilter(false);
    return metric;
  }

  SyN::Pointer Run(const Change& change, std::vector<double>& history) const {
    SyN::Pointer method = pipelines::NewSyN(*fixed, *moving, {{{2, 1, 4}, {1, 0, 2}}});
    change(*method);
    OnIteration(*method, [&history, self = method.GetPointer()] { history.push_back(self->GetCurrentMetricValue()); });
    method->Update();
    return method;
  }

  void ExpectSameAsStock(const Change& change, std::optional<Backend> backend = {}) const {
    std::array<std::vector<double>, 2> histories;
    const SyN::Pointer stock = Run(change, histories[0]);
    const FactoryOn factory(backend.value_or(GetParam()));
    const SyN::Pointer ours = Run(change, histories[1]);
    ASSERT_EQ(histories[1].size(), kIterations);
    EXPECT_LE(RelativeError(histories[1], histories[0]), 1e-5);
    const std::vector<double> expected = Deformation(*stock);
    EXPECT_GT(*std::max_element(expected.begin(), expected.end()), 1);
    EXPECT_LE(RelativeError(Deformation(*ours), expected), 1e-4);
    EXPECT_LE(RelativeError(ComponentsOf(*ours->GetMovingToMiddleTransform()->GetInverseDisplacementField()),
                            ComponentsOf(*stock->GetMovingToMiddleTransform()->GetInverseDisplacementField())),
              1e-4);
  }

  void ExpectSameInCore(const Change& change) const {
    ExpectSameAsStock(change);
    EXPECT_EQ(Calls("Iteration", GetParam()), kIterations);
    EXPECT_EQ(Calls("", Backend::Auto), 0U);
  }

  Random random{3};
  Image::Pointer fixed = Textured(FromZero({21, 22, 18}), {});
  Image::Pointer moving = Textured(random.Grid({22, 20, 20}, 9), random.Pose(3, 4));
};

TEST_P(SynLoop, MatchesStockWithEachMetric) {
  for (const Kind kind : {Kind::NeighborhoodCorrelation, Kind::Mattes, Kind::MeanSquares}) {
    SCOPED_TRACE(static_cast<int>(kind));
    ExpectSameInCore([&](SyN& method) { method.SetMetric(NewMetric(kind, kind == Kind::MeanSquares)); });
  }
}

TEST_P(SynLoop, MatchesStockWithEitherMaskOrBoth) {
  const auto fixedMask = Ball(60);
  const auto movingMask = Ball(70);
  for (const int which : {1, 2, 3}) {
    SCOPED_TRACE(which);
    ExpectSameInCore([&](SyN& method) {
      const auto metric = NewMetric(which == 3 ? Kind::NeighborhoodCorrelation : Kind::Mattes);
      metric->SetFixedImageMask(which != 2 ? fixedMask : nullptr);
      metric->SetMovingImageMask(which != 1 ? movingMask : nullptr);
      method.SetMetric(metric);
    });
  }
}

TEST_P(SynLoop, MatchesStockWithEveryOtherSetting) {
  const auto first = itk::CudaFiltersBridge::ToTransform<3>(random.Pose(4, 3), {});
  const auto second = itk::CudaFiltersBridge::ToTransform<3>(random.Pose(2, 5), {});
  ExpectSameInCore([&](SyN& method) {
    method.SetFixedInitialTransform(first);
    method.SetMovingInitialTransform(second);
    method.SetAverageMidPointGradients(true);
    method.SetGaussianSmoothingVarianceForTheUpdateField(0.3);
    method.SetGaussianSmoothingVarianceForTheTotalField(0);
    SyN::OptimizerWeightsType weights(3, 1.0);
    weights[1] = 0;
    weights[2] = 0.5;
    method.SetOptimizerWeights(weights);
  });
}

TEST_P(SynLoop, ObserversGetTheFieldsOfEachIterationAndMayEditThem) {
  std::vector<std::vector<double>> seen;
  ExpectSameInCore([&](SyN& method) {
    OnIteration(method, [&, held = static_cast<SyN::OutputTransformType*>(nullptr)]() mutable {
      if (held == nullptr && method.GetCurrentIteration() < 2) {
        return;
      }
      held = held != nullptr ? held : method.GetModifiableFixedToMiddleTransform();
      seen.push_back(ComponentsOf(*held->GetDisplacementField()));
      held->GetModifiableDisplacementField()->GetPixel({{4, 4, 4}})[0] += 1;
      method.SetLearningRate(0.9 * method.GetLearningRate());
    });
  });
  ASSERT_EQ(seen.size(), 2 * (kIterations - 1));
  for (std::size_t at = 0; at < kIterations - 1; ++at) {
    EXPECT_LE(RelativeError(seen[at + kIterations - 1], seen[at]), 1e-4);
  }
}

TEST_P(SynLoop, MovesNoFieldUntilTheEndAndLeavesItsMetricUsable) {
  const FactoryOn factory(GetParam());
  std::vector<double> history;
  std::vector<std::size_t> downloaded;
  const SyN::Pointer method =
      Run([&](SyN& of) { OnIteration(of, [&] { downloaded.push_back(QueryBusTraffic().downloadedBytes); }); }, history);
  EXPECT_LT(downloaded[5] - downloaded[4], 3 * sizeof(double) * fixed->GetBufferedRegion().GetNumberOfPixels());
  EXPECT_NEAR(method->GetMetric()->GetCurrentValue(), history.back(), 1e-9);
  EXPECT_LT(method->GetMetric()->GetValue(), 0.5 * history.back());
}

TEST_P(SynLoop, LeavesTheLoopToStockForWhatCoreLacks) {
  ExpectSameAsStock([](SyN& method) { method.SetDownsampleImagesForMetricDerivatives(false); });
  EXPECT_EQ(Calls("StartOptimization", Backend::Auto), 2U);
  EXPECT_EQ(Calls("InvertDisplacementField", GetParam()), 4 * kIterations);
}

TEST_P(SynLoop, MovesToTheHostWhenALevelDoesNotFit) {
  if (GetParam() == Backend::Host) {
    GTEST_SKIP() << "The host has no limit.";
  }
  const std::size_t field = 3 * sizeof(double) * fixed->GetBufferedRegion().GetNumberOfPixels();
  SetDeviceMemoryLimit(QueryDeviceMemory().liveBytes + 6 * field);
  ExpectSameAsStock([](SyN& /*method*/) {}, Backend::Auto);
  SetDeviceMemoryLimit(0);
  EXPECT_EQ(Calls("Iteration", Backend::Cuda), 4U);
  EXPECT_EQ(Calls("Iteration", Backend::Host), 2U);
}

ON_BOTH_BACKENDS(SynLoop);

}  // namespace
}  // namespace cudafilters::syn_test
