#include "Testing/Support/backend_test.h"
#include "Testing/Support/point_scenes.h"
#include "itkConjugateGradientLineSearchOptimizerv4.h"
#include "itkCudaMahalanobisPointSetToPointSetMetricv4.h"
#include "itkCudaPointSetRegistrationFilter.h"
#include "itkEuclideanDistancePointSetToPointSetMetricv4.h"
#include "itkImageRegistrationMethodv4.h"
#include "itkMesh.h"
#include "itkTriangleCell.h"

namespace cudafilters::point_set_test {
namespace {

namespace bridge = itk::CudaFiltersBridge;
using testing::HasSubstr;
using Outline = itk::PointSet<int, 2>;
using Surface = itk::Mesh<int, 3>;
using OutlineMetric = itk::CudaMahalanobisPointSetToPointSetMetricv4<Outline>;

template <class Set>
typename Set::Pointer SetOf(const Points& points) {
  auto set = Set::New();
  for (const Vec3& point : points) {
    set->SetPoint(set->GetNumberOfPoints(), typename Set::PointType(point.entries.data()));
  }
  return set;
}

template <unsigned int VDimension>
Points ByStockItk(const itk::Transform<double, VDimension, VDimension>& transform, const Points& points) {
  return Mapped(points, [&](Vec3 point) {
    const auto moved = transform.TransformPoint(itk::Point<double, VDimension>(point.entries.data()));
    std::copy_n(moved.GetDataPointer(), VDimension, point.entries.begin());
    return point;
  });
}

auto FailsWith(const std::string& words) {
  return testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr(words));
}

class PointSets : public BackendTest {
 protected:
  PointSets() {
    filter->SetFixedPointSet(SetOf<Outline>(outline));
    filter->SetMovingPointSet(SetOf<Outline>(Mapped(outline, truth)));
    filter->SetBackend(GetParam());
    metric->SetFixedPointSet(filter->GetFixedPointSet());
    metric->SetMovingPointSet(SetOf<Outline>(Mapped(Pebble(random, 1000, 2), nudge)));
    metric->SetMovingTransform(affine);
    metric->SetBackend(GetParam());
  }

  Random random{17};
  Points outline = Pebble(random, 150, 2);
  Affine truth = random.Pose(125, 40, {}, 2);
  Affine nudge = random.Pose(5, 4, {}, 2);
  itk::CudaPointSetRegistrationFilter<Outline>::Pointer filter = itk::CudaPointSetRegistrationFilter<Outline>::New();
  OutlineMetric::Pointer metric = OutlineMetric::New();
  itk::AffineTransform<double, 2>::Pointer affine = itk::AffineTransform<double, 2>::New();
};
ON_BOTH_BACKENDS(PointSets);

TEST_P(PointSets, AMeshAlignsToAPointSetAndKeepsItsCellsAndData) {
  using Cloud = itk::PointSet<float, 3>;
  const Points points = Pebble(random, 300);
  const Points moved = Mapped(points, random.Pose(150, 60));
  const Surface::Pointer mesh = SetOf<Surface>(moved);
  Surface::CellAutoPointer cell;
  cell.TakeOwnership(new itk::TriangleCell<Surface::CellType>);
  cell->SetPointIds(std::array<Surface::PointIdentifier, 3>{4, 5, 6}.data());
  mesh->SetCell(0, cell);
  mesh->SetPointData(4, 77);
  const auto registration = itk::CudaPointSetRegistrationFilter<Cloud, Surface>::New();
  registration->SetFixedPointSet(SetOf<Cloud>(points));
  registration->SetMovingPointSet(mesh);
  registration->SetMethod(AlignmentMethod::Softassign);
  registration->SetDistance(PointDistance::Mahalanobis);
  registration->SetMovingCovariances({itk::Matrix<double, 3, 3>::GetIdentity() * 0.0009});
  registration->SetBackend(GetParam());
  registration->Update();

  Surface& output = *registration->GetOutput();
  EXPECT_LT(MeanDistance(bridge::PointsOf(output), points), 1e-3);
  EXPECT_LT(MeanDistance(bridge::PointsOf(*mesh), moved), 1e-4);
  EXPECT_LT(MeanDistance(ByStockItk(*registration->GetTransform(), points), moved), 1e-3);
  ASSERT_TRUE(output.GetCell(0, cell));
  EXPECT_EQ(cell->GetPointIds()[2], 6U);
  EXPECT_EQ(output.GetPointData()->ElementAt(4), 77);
  EXPECT_EQ(registration->GetBackendUsed(), GetParam());
  EXPECT_EQ(registration->GetInlierShare(), 1);
  EXPECT_FALSE(registration->GetDoubtful());
}

TEST_P(PointSets, StockItkAppliesADeformationAsTheFilterDid) {
  const Points bent = Mapped(outline, [&](const Vec3& p) { return truth(p + Vec3{{5 * std::sin(p[1] / 20), 0, 0}}); });
  filter->SetMovingPointSet(SetOf<Outline>(bent));
  filter->SetTransformModel(TransformModel::Deformable);
  filter->PairedOn();
  filter->Update();
  const Points aligned = bridge::PointsOf(*filter->GetOutput());
  EXPECT_LT(MeanDistance(aligned, outline), 0.1);
  EXPECT_LT(MeanDistance(ByStockItk(*filter->GetInverseTransform(), bent), aligned), 1e-4);
  EXPECT_LT(MeanDistance(ByStockItk(*filter->GetTransform(), aligned), bent), 0.01);
}

TEST_P(PointSets, TheFilterRunsAgainOnlyAfterAChange) {
  int runs = 0;
  filter->AddObserver(itk::StartEvent(), [&](const itk::EventObject&) { ++runs; });
  filter->PoseSearchOff();
  filter->Update();
  filter->SetStiffness(filter->GetStiffness());
  filter->Update();
  EXPECT_EQ(runs, 1);
  EXPECT_TRUE(filter->GetDoubtful());
  const auto start = bridge::ToTransform<2>(truth * nudge, {});
  filter->SetMoreStarts({start});
  filter->Update();
  EXPECT_LT(filter->GetResidual(), 1e-3);
  filter->SetMoreStarts({});
  filter->SetInitialTransform(start);
  filter->Update();
  EXPECT_EQ(runs, 3);
  EXPECT_THAT(filter->GetReport(), HasSubstr("\"found_from\": \"initial\""));
  EXPECT_LT(MeanDistance(bridge::PointsOf(*filter->GetOutput()), outline), 1e-3);
}

TEST_P(PointSets, TheFilterAbortsNamesABadInputAndPrints) {
  const auto tag = filter->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) {
    filter->SetAbortGenerateData(filter->GetProgress() > 0.1 && filter->GetProgress() < 1);
  });
  EXPECT_THROW(filter->Update(), itk::ProcessAborted);
  EXPECT_THROW(filter->GetResult(), itk::ExceptionObject);
  filter->RemoveObserver(tag);
  filter->Update();
  std::ostringstream text;
  filter->Print(text);
  EXPECT_THAT(text.str(), testing::AllOf(HasSubstr("Method: em-icp"), HasSubstr("The points are aligned.")));
  filter->SetFixedPointSet(Outline::New());
  EXPECT_THAT([&] { filter->Update(); }, FailsWith("The fixed point set is empty"));
}

TEST_P(PointSets, WithAUnitCovarianceTheMetricHasTheStockOnesNeighbours) {
  const auto stock = itk::EuclideanDistancePointSetToPointSetMetricv4<Outline>::New();
  stock->SetFixedPointSet(metric->GetFixedPointSet());
  stock->SetMovingPointSet(metric->GetMovingPointSet());
  stock->SetMovingTransform(affine);
  stock->Initialize();
  metric->SetMovingCovariances({OutlineMetric::CovarianceType::GetIdentity()});
  metric->Initialize();
  OutlineMetric::DerivativeType ours;
  OutlineMetric::DerivativeType theirs;
  metric->GetDerivative(ours);
  stock->GetDerivative(theirs);
  EXPECT_LT((ours - 2.0 * theirs).two_norm(), 1e-5 * ours.two_norm());
  const Outline::PointType point(20.0F);
  EXPECT_NEAR(std::sqrt(metric->GetLocalNeighborhoodValue(point, 0)), stock->GetLocalNeighborhoodValue(point, 0), 1e-4);
  EXPECT_EQ(metric->GetBackendUsed(), GetParam());
}

TEST_P(PointSets, TheMetricsDerivativeIsItsNegatedGradient) {
  metric->Initialize();
  OutlineMetric::DerivativeType derivative;
  double value = 0;
  metric->GetValueAndDerivative(value, derivative);
  EXPECT_DOUBLE_EQ(value, metric->GetValue());
  const auto parameters = affine->GetParameters();
  for (unsigned int k = 0; k < parameters.size(); ++k) {
    const double step = k < 4 ? 1e-4 : 5e-3;
    const auto valueAt = [&](double shift) {
      auto shifted = parameters;
      shifted[k] += shift;
      affine->SetParameters(shifted);
      return metric->GetValue();
    };
    EXPECT_NEAR((valueAt(-step) - valueAt(step)) / (2 * step), derivative[k], 1e-4 * value / step) << k;
  }
}

TEST_P(PointSets, TheMetricDrivesStockImageRegistrationMethod) {
  using Image = itk::Image<float, 2>;
  const auto domain = Image::New();
  domain->SetRegions(itk::Size<2>::Filled(200));
  domain->SetOrigin(Image::PointType(-100.0));
  metric->SetVirtualDomain(domain->GetSpacing(), domain->GetOrigin(), domain->GetDirection(),
                           domain->GetLargestPossibleRegion());
  const auto optimizer = itk::ConjugateGradientLineSearchOptimizerv4::New();
  optimizer->SetScales(
      itk::OptimizerParameters<double>(std::array{1250.0, 1250.0, 1250.0, 1250.0, 1.0, 1.0}.data(), 6));
  optimizer->SetLearningRate(0.01);
  optimizer->SetNumberOfIterations(40);
  const auto registration =
      itk::ImageRegistrationMethodv4<Image, Image, itk::AffineTransform<double, 2>, Image, Outline>::New();
  registration->SetFixedPointSet(metric->GetFixedPointSet());
  registration->SetMovingPointSet(metric->GetMovingPointSet());
  registration->SetMetric(metric);
  registration->SetOptimizer(optimizer);
  registration->SetNumberOfLevels(1);
  registration->Update();
  EXPECT_LT(MeanDistance(ByStockItk(*registration->GetTransform(), outline), Mapped(outline, nudge)), 0.1);
}

TEST_P(PointSets, TheMetricSeesEditedPointsAndNamesASingularCovariance) {
  const Outline::Pointer single = SetOf<Outline>({{{3, 0, 0}}});
  metric->SetFixedPointSet(SetOf<Outline>({Vec3{}}));
  metric->SetMovingPointSet(single);
  metric->SetMovingCovariances({OutlineMetric::CovarianceType::GetIdentity() * 0.0009});
  metric->Initialize();
  EXPECT_NEAR(metric->GetValue(), 1e4, 1e-6);
  single->SetPoint(0, Outline::PointType(3.0F));
  metric->Initialize();
  EXPECT_NEAR(metric->GetValue(), 2e4, 1e-6);
  metric->SetMovingCovariances({OutlineMetric::CovarianceType::GetIdentity() * 0.0});
  EXPECT_THAT([&] { metric->Initialize(); }, FailsWith("covariance that is singular"));
}

}  // namespace
}  // namespace cudafilters::point_set_test
