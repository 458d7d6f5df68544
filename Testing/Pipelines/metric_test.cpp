#include "Testing/Pipelines/metric_pair.h"
#include "core/memory/device_memory.h"
#include "itkBSplineTransform.h"
#include "itkEllipseSpatialObject.h"
#include "itkImageMaskSpatialObject.h"
#include "itkNearestNeighborInterpolateImageFunction.h"
#include "itkScaleSkewVersor3DTransform.h"
#include "itkSimilarity2DTransform.h"
#include "itkThinPlateSplineKernelTransform.h"
#include "itkTranslationTransform.h"

namespace cudafilters {
namespace {

using itk::CudaFiltersBridge::SetGeometry;
using itk::CudaFiltersBridge::ToTransform;
using testing::HasSubstr;

enum class Motion { Affine, Versor, TwoLinear, BSpline, BSplineThenLinear, Field, FieldThenLinear, LinearThenField };

// Seeded images, masks, points and transforms, about 200 mm across.
template <class Pixel, unsigned int D>
struct Scene {
  using Image = itk::Image<Pixel, D>;
  using Transform = itk::Transform<double, D, D>;

  Geometry Grid() { return D == 3 ? random.Grid({14, 13, 11}, 13) : random.Grid({37, 31, 1}, 5, 2); }
  auto Linear() {
    return ToTransform<D>(random.Pose(8, 6, {}, D) * Affine{Diagonal({{1.05, 0.97, 1}}), {}}, {{3, 4, 0}});
  }

  template <class Concrete>
  typename Transform::Pointer Shaken(const itk::SmartPointer<Concrete>& transform, double reach) {
    typename Transform::DerivativeType step(transform->GetNumberOfParameters());
    std::generate(step.begin(), step.end(), [&] { return random.Uniform(-reach, reach); });
    transform->UpdateTransformParameters(step);
    return transform;
  }

  typename Transform::Pointer Field(const Geometry& grid) {
    const auto field = itk::Image<itk::Vector<double, D>, D>::New();
    SetGeometry(*field, grid);
    field->Allocate(true);
    const auto transform = itk::DisplacementFieldTransform<double, D>::New();
    transform->SetDisplacementField(field);
    return Shaken(transform, 3);
  }

  // Its domain leaves out some of the points.
  template <unsigned int kOrder>
  typename Transform::Pointer BSpline() {
    using Spline = itk::BSplineTransform<double, D, kOrder>;
    const auto spline = Spline::New();
    spline->SetTransformDomainOrigin(typename Spline::OriginType(std::array<double, 3>{-70, -65, -60}.data()));
    spline->SetTransformDomainPhysicalDimensions(typename Spline::PhysicalDimensionsType(140));
    spline->SetTransformDomainMeshSize(Spline::MeshSizeType::Filled(2));
    spline->SetIdentity();
    return Shaken(spline, 8);
  }

  static typename Transform::Pointer Chain(Transform* first, Transform* second, bool optimiseBoth) {
    const auto composite = itk::CompositeTransform<double, D>::New();
    composite->AddTransform(second);
    composite->AddTransform(first);
    composite->SetNthTransformToOptimize(0, optimiseBoth);
    return composite;
  }

  typename Transform::Pointer Moving(Motion motion, const Geometry& domain) {
    switch (motion) {
      case Motion::Affine:
        return Linear();
      case Motion::Versor:
        return Shaken(std::conditional_t<D == 3, itk::ScaleSkewVersor3DTransform<double>,
                                         itk::Similarity2DTransform<double>>::New(),
                      0.05);
      case Motion::TwoLinear:
        return Chain(Shaken(itk::TranslationTransform<double, D>::New(), 5), Linear(), true);
      case Motion::BSpline:
        return BSpline<3>();
      case Motion::BSplineThenLinear:
        return Chain(BSpline<D>(), Linear(), false);
      case Motion::Field:
        return Field(domain);
      case Motion::FieldThenLinear:
        return Chain(Field(domain), Linear(), false);
      default:
        return Chain(Linear(), Field(Grid()), false);
    }
  }

  auto Mask(const Geometry& grid) {
    const auto mask = itk::ImageMaskSpatialObject<D>::New();
    mask->SetImage(ToItk<unsigned char, D>(Generate(grid, [&](const Index3& /*index*/, const Vec3& point) {
      return Norm(point) < 80 && random.Uniform(0, 1) < 0.9 ? 3 : 0;
    })));
    return mask;
  }

  // One near every third voxel. A field has no parameters for a point off the grid, so those are optional.
  auto Samples(const Geometry& domain, double jitter) {
    const auto set = itk::PointSet<Pixel, D>::New();
    for (std::int64_t offset = 0; offset < domain.Voxels(); offset += 3) {
      const Vec3 point = domain.IndexToPhysical()(ToVec3(IndexAt(offset, domain.size)) + jitter * random.Direction(D));
      set->SetPoint(offset / 3, itk::Point<double, D>(point.entries.data()));
    }
    return set;
  }

  bool Chance() { return random.Uniform(0, 1) < 0.5; }

  Random random;
  Geometry fixedGrid = Grid();
  typename Image::Pointer fixed = ToItk<Pixel, D>(Head(fixedGrid, Contrast::T1));
  typename Image::Pointer moving = ToItk<Pixel, D>(Head(Grid(), Contrast::T2));
};

template <class Pixel, unsigned int D>
void ExpectParityInSeededScene(Backend backend, Kind kind, Motion motion, unsigned seed) {
  // At a point outside a field, ITK 5.2's Jacobian of it reads beyond the buffer, so there is no right answer to match.
  if (motion == Motion::LinearThenField && ITK_VERSION_MAJOR == 5 && ITK_VERSION_MINOR == 2) {
    return;
  }
  Scene<Pixel, D> scene{Random(seed)};
  using Both = MetricPair<itk::Image<Pixel, D>>;
  const Both pair(kind, backend, scene.fixed, scene.moving);
  const bool isField = motion == Motion::Field || motion == Motion::FieldThenLinear;
  const Geometry domain = scene.Chance() ? scene.Grid() : scene.fixedGrid;
  const auto domainImage = itk::Image<Pixel, D>::New();
  SetGeometry(*domainImage, domain);
  const auto moving = scene.Moving(motion, domain);
  const bool filter = scene.Chance();
  const auto samples = scene.Chance() ? scene.Samples(domain, isField ? 0.4 : 0.9) : nullptr;
  const bool samplesAreVirtual = isField || scene.Chance();
  typename Scene<Pixel, D>::Transform::Pointer fixed = scene.Linear();
  if (scene.Chance() && samplesAreVirtual) {
    fixed = scene.Field(scene.Grid());
  }
  const auto fixedMask = scene.Chance() ? scene.Mask(scene.Grid()) : nullptr;
  const auto movingMask = scene.Chance() && scene.Chance() ? scene.Mask(scene.Grid()) : nullptr;
  if (fixedMask) {
    fixedMask->SetObjectToWorldTransform(scene.Linear());
  }
  for (auto* metric : pair.both()) {
    metric->SetVirtualDomainFromImage(domainImage);
    metric->SetMovingTransform(moving);
    metric->SetFixedTransform(fixed);
    metric->SetUseMovingImageGradientFilter(filter);
    metric->SetFixedImageMask(fixedMask);
    metric->SetMovingImageMask(movingMask);
    metric->SetUseSampledPointSet(samples != nullptr);
    metric->SetUseVirtualSampledPointSet(samplesAreVirtual);
    metric->SetVirtualSampledPointSet(samples);
    metric->SetFixedSampledPointSet(samples);
    if (auto* mattes = dynamic_cast<typename Both::Mattes*>(metric)) {
      mattes->SetNumberOfHistogramBins(8 + seed % 43);
    } else if (auto* neighborhood = dynamic_cast<typename Both::Neighborhood*>(metric)) {
      auto radius = neighborhood->GetRadius();
      radius[seed % D] = 1 + seed % 3;
      neighborhood->SetRadius(radius);
    }
  }
  SCOPED_TRACE(Concat("seed ", seed, ", ", pair.ours->GetNameOfClass(), ", motion ", static_cast<int>(motion),
                      ", filter ", filter, ", samples ", samples != nullptr));
  pair.Initialize();
  pair.ExpectParity();
  EXPECT_GT(pair.stock->GetNumberOfValidPoints(), 10U);
  EXPECT_EQ(pair.execution().GetBackendUsed(), backend);
}

using Image = itk::Image<float, 3>;
using Pair = MetricPair<Image>;

class Metricv4 : public BackendTest {
 protected:
  template <class Pixel, unsigned int D>
  void Sweep(unsigned seed) {
    for (const Kind kind : kKinds) {
      for (int draw = 0; draw < 16; ++draw) {
        const auto motion = static_cast<Motion>(draw % 8);
        if (kind != Kind::Correlation || (motion != Motion::Field && motion != Motion::FieldThenLinear)) {
          ExpectParityInSeededScene<Pixel, D>(GetParam(), kind, motion, ++seed);
        }
      }
    }
  }

  Pair Moved(Kind kind) {
    Pair pair(kind, GetParam(), scene.fixed, scene.moving);
    pair.stock->SetMovingTransform(affine);
    pair.ours->SetMovingTransform(affine);
    return pair;
  }

  // Under `cuda` the metric throws. Under any other request it runs the stock class, and says why.
  void ExpectFallback(const Pair& pair, const std::string& words) {
    if (GetParam() == Backend::Cuda) {
      EXPECT_THAT([&] { pair.ours->GetValue(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr(words)));
      pair.execution().SetBackend(Backend::Host);
    }
    pair.stock->Initialize();
    pair.ExpectParity();
    EXPECT_EQ(pair.execution().GetBackendUsed(), Backend::Auto);
    EXPECT_THAT(pair.execution().GetFallbackReason(), HasSubstr(words));
    std::ostringstream log;
    itk::CudaExecutionLog::Print(log);
    EXPECT_THAT(log.str(), HasSubstr("GetValueAndDerivative: 1 call in the stock class, because " +
                                     pair.execution().GetFallbackReason()));
  }

  Scene<float, 3> scene{Random(5)};
  itk::AffineTransform<double, 3>::Pointer affine = scene.Linear();
};

TEST_P(Metricv4, MatchesStockForFloatVolumes) {
  Sweep<float, 3>(100);
}
TEST_P(Metricv4, MatchesStockForDoubleVolumes) {
  Sweep<double, 3>(200);
}
TEST_P(Metricv4, MatchesStockForFloatSlices) {
  Sweep<float, 2>(300);
}
TEST_P(Metricv4, MatchesStockForDoubleSlices) {
  Sweep<double, 2>(400);
}

// Line searches and L-BFGS-B would turn errors as large as float's into another path.
TEST_P(Metricv4, MatchesStockFarBeyondThePrecisionOfFloat) {
  for (const Kind kind : {Kind::Mattes, Kind::MeanSquares, Kind::Correlation}) {
    for (const bool filter : {false, true}) {
      SCOPED_TRACE(Concat("kind ", static_cast<int>(kind), ", filter ", filter));
      const Pair pair = Moved(kind);
      for (auto* metric : pair.both()) {
        metric->SetUseMovingImageGradientFilter(filter);
      }
      pair.Initialize();
      pair.ExpectParity(1e-12, 1e-10);
    }
  }
}

// Points lie on the rim and between two mask voxels, intensities on the edges of bins, and windows are flat.
TEST_P(Metricv4, BreaksTiesAsStockDoes) {
  Geometry grid = CentredGrid({20, 18, 16}, {{8.3, 9.7, 7.1}});
  grid.origin = grid.origin + Vec3{{0.1, 0.2, 0.3}};
  const auto stepped = [&](Contrast contrast) {
    TestImage image = Head(grid, contrast);
    for (std::size_t i = 0; i < image.voxels.size(); ++i) {
      image.voxels[i] = 0.1F * std::min(std::round(image.voxels[i] / 20) + (i % 20 == 19 ? 1.0F : 0.0F), 46.0F);
    }
    return ToItk<float, 3>(image);
  };
  for (const Kind kind : kKinds) {
    for (int variant = 0; variant < 4; ++variant) {
      SCOPED_TRACE(Concat("kind ", static_cast<int>(kind), ", variant ", variant));
      const Pair pair(kind, GetParam(), stepped(Contrast::T1), stepped(Contrast::T2));
      const auto mask = variant == 3 ? scene.Mask(grid) : nullptr;
      const Vec3 shift = (variant == 0 ? 0 : (variant == 1 ? 0.5 : -0.5)) * grid.spacing;
      for (auto* metric : pair.both()) {
        metric->SetUseMovingImageGradientFilter(false);
        metric->SetMovingTransform(ToTransform<3>({{}, shift}, {}));
        metric->SetMovingImageMask(mask);
      }
      pair.Initialize();
      pair.ExpectParity();
    }
  }
}

TEST_P(Metricv4, MatchesStockOnOneSliceAndOnTinyVoxelsFarAway) {
  for (const bool thin : {true, false}) {
    const Geometry grid = CentredGrid({24, 22, thin ? 1 : 12}, {{8, 8, 8}});
    const Affine place = thin ? Affine{} : Affine{Diagonal({{2.5e-4, 2.5e-4, 2.5e-4}}), {{1e3, -1e3, 1e3}}};
    const auto placed = [&](Contrast contrast) {
      TestImage image = Head(grid, contrast);
      image.geometry.origin = place(grid.origin);
      image.geometry.spacing = place.linear * grid.spacing;
      return ToItk<float, 3>(image);
    };
    affine = ToTransform<3>(place * scene.random.Pose(6, 5, {}, thin ? 2 : 3) * Inverse(place), place.offset);
    scene.fixed = placed(Contrast::T1);
    scene.moving = placed(Contrast::T2);
    for (const Kind kind : kKinds) {
      const Pair pair = Moved(kind);
      for (auto* metric : pair.both()) {
        metric->SetUseMovingImageGradientFilter(!thin);
      }
      pair.Initialize();
      pair.ExpectParity();
    }
  }
}

TEST_P(Metricv4, GivesStocksJointPdfForAnyNumberOfBins) {
  for (const int bins : {6, 50, 120, 200}) {
    const Pair pair = Moved(Kind::Mattes);
    for (auto* metric : pair.both()) {
      dynamic_cast<Pair::Mattes&>(*metric).SetNumberOfHistogramBins(bins);
    }
    pair.Initialize();
    pair.ExpectParity();
    EXPECT_LE(RelativeError(ValuesOf(*dynamic_cast<Pair::Mattes&>(*pair.ours).GetJointPDF()),
                            ValuesOf(*dynamic_cast<Pair::Mattes&>(*pair.stock).GetJointPDF())),
              1e-6);
  }
}

TEST_P(Metricv4, GivesTheSameBitsForAnyNumberOfThreads) {
  scene.fixed = ToItk<float, 3>(Head(CentredGrid({44, 40, 40}, {{4, 4, 4}}), Contrast::T1));
  for (const Kind kind : kKinds) {
    for (const Motion motion : {Motion::Affine, Motion::BSpline}) {
      const Pair pair = Moved(kind);
      pair.ours->SetMovingTransform(scene.Moving(motion, {}));
      std::array<std::pair<double, Pair::Metric::DerivativeType>, 2> results;
      for (int run = 0; run < 2; ++run) {
        pair.ours->SetMaximumNumberOfWorkUnits(1 + 6 * run);
        pair.ours->Initialize();
        pair.ours->GetValueAndDerivative(results[run].first, results[run].second);
      }
      EXPECT_TRUE(results[0] == results[1]);
    }
  }
}

TEST_P(Metricv4, UploadsOnceAndFollowsEveryChange) {
  const Pair pair = Moved(Kind::Mattes);
  pair.Initialize();
  pair.ExpectParity();
  const std::size_t before = QueryBusTraffic().uploadedBytes;
  pair.ours->GetValue();
  EXPECT_LT(QueryBusTraffic().uploadedBytes - before, scene.fixedGrid.Voxels() * sizeof(float));
  for (auto* metric : pair.both()) {
    metric->SetFixedImage(scene.moving);
    metric->SetMovingImage(scene.fixed);
  }
  pair.Initialize();
  pair.ExpectParity();

  for (Image* image : {scene.fixed.GetPointer(), scene.moving.GetPointer()}) {
    std::reverse(image->GetBufferPointer(), image->GetBufferPointer() + 900);
    image->Modified();
    pair.Initialize();
    pair.ExpectParity();
  }
  const auto fixedTransform = scene.Linear();
  const auto mask = scene.Mask(scene.fixedGrid);
  for (auto* metric : pair.both()) {
    metric->SetFixedTransform(fixedTransform);
  }
  pair.ExpectParity();
  fixedTransform->Scale(1.02);
  pair.ExpectParity();
  for (auto* metric : pair.both()) {
    metric->SetFixedImageMask(mask);
  }
  pair.ExpectParity();
}

TEST_P(Metricv4, InitializeReadsPixelsThatWereEditedWithoutModified) {
  for (const Kind kind : kKinds) {
    const Pair pair = Moved(kind);
    const auto mask = scene.Mask(scene.fixedGrid);
    for (auto* metric : pair.both()) {
      metric->SetFixedImageMask(mask);
      metric->SetUseMovingImageGradientFilter(false);  // Stock's own gradient image would be stale.
    }
    pair.Initialize();
    double before = pair.ours->GetValue();
    const auto edit = [&](const auto& image) {
      auto* pixels = const_cast<std::decay_t<decltype(image)>&>(image).GetBufferPointer();
      std::rotate(pixels, pixels + 5, pixels + image.GetBufferedRegion().GetNumberOfPixels());
      pair.Initialize();
      pair.ExpectParity();
      EXPECT_NE(std::exchange(before, pair.ours->GetValue()), pair.ours->GetValue());
    };
    edit(*scene.fixed);
    edit(*scene.moving);
    edit(*mask->GetImage());
  }
}

TEST_P(Metricv4, WorksAgainAfterRunningOutOfDeviceMemory) {
  const Pair pair = Moved(Kind::Mattes);
  pair.Initialize();
  if (GetParam() == Backend::Cuda) {
    SetDeviceMemoryLimit(QueryDeviceMemory().liveBytes + 1000);
    EXPECT_THAT([&] { pair.ours->GetValue(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr("bytes")));
    {
      const FactoryOn unforced(Backend::Auto);
      pair.execution().SetBackend(Backend::Auto);
      pair.ExpectParity();
      EXPECT_EQ(pair.execution().GetBackendUsed(), Backend::Host);
    }
    pair.execution().SetBackend(Backend::Cuda);
    SetDeviceMemoryLimit(0);
  }
  pair.ExpectParity();
}

TEST_P(Metricv4, DoesWhatStockDoesWithoutOverlap) {
  affine->SetTranslation(itk::Vector<double, 3>(1000));
  itk::Object::GlobalWarningDisplayOff();
  for (const Kind kind : kKinds) {
    const Pair pair = Moved(kind);
    pair.Initialize();
    if (kind == Kind::Mattes) {
      for (auto* metric : pair.both()) {
        EXPECT_THAT([&] { metric->GetValue(); },
                    testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr("All samples map outside")));
      }
    } else {
      pair.ExpectParity();
      EXPECT_EQ(pair.ours->GetValue(), std::numeric_limits<double>::max());
    }
  }
  itk::Object::GlobalWarningDisplayOn();
}

TEST_P(Metricv4, MattesNamesAConstantImageOrAnEmptyMask) {
  const auto refuses = [](const Pair& pair, const std::string& words) {
    EXPECT_THAT([&] { pair.ours->Initialize(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr(words)));
  };
  const Pair masked = Moved(Kind::Mattes);
  masked.ours->SetFixedImageMask(scene.Mask(Geometry{3, {2, 2, 2}, {500, 0, 0}, {{1, 1, 1}}, {}, {}}));
  refuses(masked, "The fixed image has no finite voxel within its mask");
  scene.moving->FillBuffer(7);
  refuses(Moved(Kind::Mattes), "The moving image is constant (7)");
  for (const Kind kind : {Kind::MeanSquares, Kind::Correlation, Kind::NeighborhoodCorrelation}) {
    const Pair pair = Moved(kind);
    for (auto* metric : pair.both()) {
      metric->SetUseMovingImageGradientFilter(false);
    }
    pair.Initialize();
    pair.ExpectParity();
  }
}

TEST_P(Metricv4, LeavesOutVoxelsThatAreNotFinite) {
  const auto mask = itk::ImageMaskSpatialObject<3>::New();
  TestImage spoiled = Head(scene.fixedGrid, Contrast::T1);
  TestImage finite = spoiled;
  for (std::size_t i = 0; i < spoiled.voxels.size(); ++i) {
    finite.voxels[i] = i % 7 == 0 ? 0 : 1;
    spoiled.voxels[i] = i % 7 != 0 ? spoiled.voxels[i] : (i % 2 == 0 ? kNaN : HUGE_VALF);
  }
  // On this grid a voxel's index survives the trip through physical space, so no neighbour is blended in.
  spoiled.geometry = finite.geometry = CentredGrid(scene.fixedGrid.size, {{8, 8, 8}});
  mask->SetImage(ToItk<unsigned char, 3>(finite));
  scene.fixed = ToItk<float, 3>(spoiled);
  for (const Kind kind : kKinds) {
    const Pair pair = Moved(kind);
    pair.stock->SetFixedImageMask(mask);
    pair.Initialize();
    pair.ExpectParity();

    for (const bool filter : {false, true}) {
      pair.ours->SetFixedImage(scene.moving);
      pair.ours->SetMovingImage(scene.fixed);
      pair.ours->SetUseMovingImageGradientFilter(filter);
      pair.ours->Initialize();
      double value = 0;
      Pair::Metric::DerivativeType derivative;
      pair.ours->GetValueAndDerivative(value, derivative);
      EXPECT_TRUE(std::isfinite(value) && std::isnormal(derivative.magnitude()));
    }
  }
}

TEST_P(Metricv4, FallsBackOnWhatCoreLacks) {
  const auto after = [&](Kind kind, const auto& change) {
    Pair pair = Moved(kind);
    pair.Initialize();
    change(*pair.stock);
    change(*pair.ours);
    return pair;
  };
  const auto thinPlate = itk::ThinPlateSplineKernelTransform<double, 3>::New();
  for (int i = 0; i < 6; ++i) {
    const itk::Point<double, 3> point((60 * scene.random.Direction()).entries.data());
    thinPlate->GetModifiableSourceLandmarks()->SetPoint(i, point);
    thinPlate->GetModifiableTargetLandmarks()->SetPoint(i, point + itk::Vector<double, 3>(i % 3));
  }
  thinPlate->ComputeWMatrix();
  ExpectFallback(after(Kind::Mattes, [&](auto& metric) { metric.SetFixedTransform(thinPlate); }),
                 "CudaFilters has no ThinPlateSplineKernelTransform");
  const auto nearest = itk::NearestNeighborInterpolateImageFunction<Image, double>::New();
  ExpectFallback(after(Kind::Correlation, [&](auto& metric) { metric.SetMovingInterpolator(nearest); }),
                 "an interpolator is not");
  const auto ellipse = itk::EllipseSpatialObject<3>::New();
  ellipse->SetRadiusInObjectSpace(60);
  ellipse->Update();
  ExpectFallback(after(Kind::NeighborhoodCorrelation, [&](auto& metric) { metric.SetFixedImageMask(ellipse); }),
                 "the fixed mask is of class EllipseSpatialObject");
  ExpectFallback(after(Kind::MeanSquares, [&](auto& metric) { metric.UseFloatingPointCorrectionOn(); }),
                 "UseFloatingPointCorrection is on");
}

ON_BOTH_BACKENDS(Metricv4);

}  // namespace
}  // namespace cudafilters
