#include <unistd.h>

#include <fstream>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/moving_series.h"
#include "Testing/Support/plain_grid.h"
#include "Testing/Support/point_scenes.h"
#include "core/convolution/gaussian.h"
#include "core/deformable/inverse.h"
#include "core/histogram/histogram.h"
#include "core/mahalanobis/mahalanobis.h"
#include "core/memory/allocation_fault.h"
#include "core/memory/device_memory.h"
#include "core/metrics/image_metric.h"
#include "core/registration/registration.h"
#include "core/sets/intersection.h"
#include "core/sets/label_overlap.h"

namespace cudafilters::endurance_test {
namespace {

using Answer = std::vector<double>;

class Endurance : public BackendTest {
 protected:
  // Fails each allocation of `job` in turn; on the host, where a job takes longer, ever fewer of them.
  void FailEachAllocation(const std::function<Answer()>& job) {
    const Answer expected = job();
    const std::size_t held = QueryDeviceMemory().liveBytes;
    std::int64_t earlier = 0;
    for (;; earlier += GetParam() == Backend::Cuda ? 1 : 1 + 6 * earlier) {
      SCOPED_TRACE(Concat("allocation ", earlier));
      const AllocationFault fault(earlier);
      try {
        job();
        ASSERT_FALSE(AllocationFault::HasStruck());
        break;
      } catch (const OutOfDeviceMemory&) {
      } catch (const std::bad_alloc&) {
      }
      ASSERT_TRUE(AllocationFault::HasStruck());
      ASSERT_EQ(QueryDeviceMemory().liveBytes, held);
      ASSERT_EQ(job(), expected);
    }
    EXPECT_TRUE(earlier > 0 || GetParam() == Backend::Host);
    RecordProperty(Concat("allocations", ++jobs), static_cast<int>(earlier));
  }

  // For a job that fills `out`.
  void FailEachAllocationOfFilter(const std::function<void(const MutableImageView& out)>& filter) {
    FailEachAllocation([&] {
      std::vector<float> voxels(grid.Voxels());
      filter(MutableViewOf(voxels.data(), grid));
      return Answer(voxels.begin(), voxels.end());
    });
  }

  void FailRegistration(TransformModel model, Metric metric) {
    RegistrationSettings settings;
    settings.transform = model;
    settings.metric = metric;
    settings.iterations = 3;
    // On so small an image the search is repeated, which takes the host minutes. It is the same for every model.
    settings.search = GetParam() == Backend::Cuda && model == TransformModel::Affine;
    FailEachAllocationOfFilter([&](const MutableImageView& out) {
      Register({fixed.view(), moving.view(), fixed.view()}, settings, out, context);
    });
  }

  Random random{2};
  int jobs = 0;
  const Geometry grid = CentredGrid({18, 20, 16}, {{11, 11, 11}});
  const Affine pose = random.Pose(10, 8);
  const TestImage fixed = Head(grid, Contrast::T1);
  const TestImage moving = Head(grid, Contrast::T1, pose);
};
ON_BOTH_BACKENDS(Endurance);

TEST_P(Endurance, FiltersOutliveEachFailedAllocation) {
  const TestImage kernel = Generate(PlainGrid(3, {5, 4, 3}), [](auto...) { return 1; });
  for (const auto method : {ConvolutionMethod::Direct, ConvolutionMethod::Separable, ConvolutionMethod::Fft}) {
    FailEachAllocationOfFilter([&](auto& out) { Convolve(fixed.view(), kernel.view(), out, {method}, context); });
  }
  FailEachAllocationOfFilter([&](auto& out) { RecursiveGaussian(fixed.view(), out, {}, context); });
  for (const std::string& name : NamesOf(Interpolation{})) {
    const ResampleSettings settings{pose, ParseName<Interpolation>(name, "It")};
    FailEachAllocationOfFilter([&](auto& out) { Resample(fixed.view(), out, settings, context); });
  }
  const std::vector<float> shifts(3 * grid.Voxels(), 2);
  const auto field =
      TransformChain::Displacement({{shifts.data(), PixelType::Float32, DenseStrides(grid.size, 3), 3}, grid});
  FailEachAllocationOfFilter([&](auto& out) { Resample(fixed.view(), out, {Invert(field, context)}, context); });
}

TEST_P(Endurance, MeasuresOutliveEachFailedAllocation) {
  FailEachAllocation([&] { return ComputeHistogram(fixed.view(), {}, moving.view(), context).edges; });
  FailEachAllocation(
      [&] { return Answer{ComputeJointHistogram(fixed.view(), moving.view(), {}, {}, context).information.mutual}; });
  for (const int dimension : {3, 40}) {
    const ImageView rows = ViewOfRows(std::as_const(fixed.voxels).data(), 100, dimension);
    FailEachAllocation([&] {
      Distribution metric = EstimateDistribution(rows, {}, context);
      for (int i = 0; i < dimension; ++i) {
        metric.covariance[static_cast<std::size_t>(i) * (dimension + 1)] += 1;
      }
      return Answer{MahalanobisNeighbours(rows, rows, metric, 2, context).back().distance};
    });
  }
  const TestImage labels = Generate(grid, [&](auto...) { return std::floor(random.Uniform(0, 5)); });
  FailEachAllocation([&] { return Answer(ComputeLabelOverlap(labels.view(), labels.view(), context).pairs.size()); });
  for (const auto method : {IntersectionMethod::Dense, IntersectionMethod::Sparse}) {
    FailEachAllocation([&] {
      return Answer(
          FindMatches(SetRows{labels.view()}, {}, {0, 2}, {SetMeasure::Dice, method}, context).matches.size());
    });
  }
}

TEST_P(Endurance, AMetricOutlivesEachFailedAllocationWithItsCachesRight) {
  MetricInputs inputs{{fixed.view()}, {moving.view()}};
  inputs.domain = grid;
  for (const auto kind : {ImageMetricSettings::Kind::Mattes, ImageMetricSettings::Kind::NeighborhoodCorrelation}) {
    const auto evaluate = [&](ImageMetric& metric) {
      ImageMetricSettings settings{kind};
      settings.ranges = metric.MeasureRanges(inputs);
      return metric.Evaluate(inputs, settings, {MetricDerivative::Form::Moments}).value;
    };
    ImageMetric undisturbed(context);
    const double expected = evaluate(undisturbed);
    FailEachAllocation([&] {
      ImageMetric metric(context);
      try {
        return Answer{evaluate(metric)};
      } catch (...) {
        EXPECT_EQ(evaluate(metric), expected);
        throw;
      }
    });
  }
}

TEST_P(Endurance, AnAffineRegistrationOutlivesEachFailedAllocation) {
  FailRegistration(TransformModel::Affine, Metric::Auto);
}

TEST_P(Endurance, ADeformableRegistrationOutlivesEachFailedAllocation) {
  FailRegistration(TransformModel::Deformable, Metric::LocalCorrelation);
}

TEST_P(Endurance, ASplineRegistrationOutlivesEachFailedAllocation) {
  FailRegistration(TransformModel::BSpline, Metric::MutualInformation);
}

TEST_P(Endurance, MotionCorrectionOutlivesEachFailedAllocation) {
  TestSeries series{grid};
  series.AddHead({});
  series.AddHead(random.Pose(1, 1));
  FailEachAllocation([&] {
    Answer voxels(series.voxels.size());
    Stabilize(series.view(), {}, SeriesOf(MutableViewOf(voxels.data(), grid), 2), context);
    return voxels;
  });
}

TEST_P(Endurance, AlignmentOutlivesEachFailedAllocation) {
  const Points source = Pebble(random, 80);
  const Points target = Mapped(source, pose);
  AlignmentSettings settings;
  settings.search = false;
  FailEachAllocation([&] {
    return Answer{Norm(Align(ViewOf(source), ViewOf(target), settings, context).transform.ToAffine().offset)};
  });
}

using LongRun = Endurance;
INSTANTIATE_TEST_SUITE_P(, LongRun, testing::Values(Backend::Cuda), testing::PrintToStringParamName());

double ResidentMegabytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

TEST_P(LongRun, AThousandRegistrationsDoNotGrowTheProcessOrThePool) {
  const Geometry large = CentredGrid({72, 80, 64}, {{3, 3, 3}});
  const std::array heads{Head(large, Contrast::T1), Head(large, Contrast::T1, pose)};
  std::vector<float> warped(large.Voxels());
  const auto repeat = [&](int count) {
    for (int run = 0; run < count; ++run) {
      RegistrationSettings settings;
      settings.transform = run % 10 == 0 ? TransformModel::Deformable : TransformModel::Rigid;
      Register({heads[0].view(), heads[1].view()}, settings, MutableViewOf(warped.data(), large), context);
    }
  };
  repeat(50);
  const double resident = ResidentMegabytes();
  const DeviceMemoryUse pool = QueryDeviceMemory();
  repeat(1000);
  ASSERT_GT(resident, 0);
  EXPECT_LT(ResidentMegabytes() - resident, 2);
  EXPECT_EQ(QueryDeviceMemory().peakBytes, pool.peakBytes);
  EXPECT_EQ(QueryDeviceMemory().liveBytes, 0U);
}

}  // namespace
}  // namespace cudafilters::endurance_test
