#include "Examples/Pipelines/pipelines.h"

#include "Examples/Pipelines/syn.h"
#include "itkANTSNeighborhoodCorrelationImageToImageMetricv4.h"
#include "itkBSplineTransform.h"
#include "itkConjugateGradientLineSearchOptimizerv4.h"
#include "itkDisplacementFieldTransformParametersAdaptor.h"
#include "itkLBFGSBOptimizerv4.h"
#include "itkRegularStepGradientDescentOptimizerv4.h"

namespace pipelines {
namespace {

using Mattes = itk::MattesMutualInformationImageToImageMetricv4<Image, Image>;

template <class Method>
void SetUp(Method& method, const Image& fixed, const Image& moving, const std::vector<Level>& levels) {
  typename Method::ShrinkFactorsArrayType shrinks(levels.size());
  typename Method::SmoothingSigmasArrayType sigmas(levels.size());
  for (std::size_t level = 0; level < levels.size(); ++level) {
    shrinks[level] = levels[level].shrink;
    sigmas[level] = levels[level].sigma;
  }
  method.SetFixedImage(&fixed);
  method.SetMovingImage(&moving);
  method.SetNumberOfLevels(levels.size());
  method.SetShrinkFactorsPerLevel(shrinks);
  method.SetSmoothingSigmasPerLevel(sigmas);
  method.SetSmoothingSigmasAreSpecifiedInPhysicalUnits(false);
}

itk::ObjectToObjectOptimizerBase::Pointer MakeOptimizer(Optimizer kind, Mattes* metric, unsigned int parameters) {
  if (kind == Optimizer::Lbfgsb) {
    const auto lbfgsb = itk::LBFGSBOptimizerv4::New();
    lbfgsb->SetBoundSelection(itk::LBFGSBOptimizerv4::BoundSelectionType(parameters, 0));
    lbfgsb->SetLowerBound(itk::LBFGSBOptimizerv4::BoundValueType(parameters, 0));
    lbfgsb->SetUpperBound(itk::LBFGSBOptimizerv4::BoundValueType(parameters, 0));
    return lbfgsb;
  }
  auto descent = itk::GradientDescentOptimizerv4::New();
  if (kind == Optimizer::RegularStep) {
    const auto regular = itk::RegularStepGradientDescentOptimizerv4<double>::New();
    regular->SetMinimumStepLength(1e-4);
    regular->SetGradientMagnitudeTolerance(1e-9);
    descent = regular;
  } else if (kind == Optimizer::ConjugateGradient) {
    const auto conjugate = itk::ConjugateGradientLineSearchOptimizerv4::New();
    conjugate->SetUpperLimit(2);
    conjugate->SetEpsilon(0.2);
    descent = conjugate;
  }
  const auto scales = itk::RegistrationParameterScalesFromPhysicalShift<Mattes>::New();
  scales->SetMetric(metric);
  descent->SetScalesEstimator(scales);
  descent->SetMaximumStepSizeInPhysicalUnits(0.25 * metric->GetFixedImage()->GetSpacing()[0]);
  descent->SetDoEstimateLearningRateOnce(kind != Optimizer::RegularStep);
  descent->SetLearningRate(2);
  return descent;
}

Result RegisterByMattes(const Image& fixed, const Image& moving, const Settings& settings, Transform* transform) {
  const auto metric = Mattes::New();
  metric->SetNumberOfHistogramBins(32);
  metric->SetUseMovingImageGradientFilter(false);
  metric->SetUseFixedImageGradientFilter(false);
  metric->SetFixedImage(&fixed);
  const auto optimizer = MakeOptimizer(settings.optimizer, metric, transform->GetNumberOfParameters());

  using Method = itk::ImageRegistrationMethodv4<Image, Image>;
  const auto method = Method::New();
  SetUp(*method, fixed, moving, settings.levels);
  method->SetMetric(metric);
  method->SetOptimizer(optimizer);
  method->SetInitialTransform(transform);
  if (settings.sampledShare < 1) {
    method->SetMetricSamplingStrategy(Method::MetricSamplingStrategyEnum::RANDOM);
    method->SetMetricSamplingPercentage(settings.sampledShare);
    method->MetricSamplingReinitializeSeed(1);
  }

  Result result{transform};
  method->AddObserver(itk::MultiResolutionIterationEvent(), [&](const itk::EventObject& /*event*/) {
    optimizer->SetNumberOfIterations(settings.levels[method->GetCurrentLevel()].iterations);
  });
  optimizer->AddObserver(itk::IterationEvent(), [&](const itk::EventObject& /*event*/) { ++result.iterations; });
  method->Update();
  return result;
}

Image::PointType PointAt(const Image& image, double share) {
  itk::ContinuousIndex<double, 3> index;
  for (unsigned int axis = 0; axis < 3; ++axis) {
    const Image::RegionType& region = image.GetLargestPossibleRegion();
    index[axis] = static_cast<double>(region.GetIndex(axis)) - 0.5 + share * static_cast<double>(region.GetSize(axis));
  }
  Image::PointType point;
  image.TransformContinuousIndexToPhysicalPoint(index, point);
  return point;
}

}  // namespace

Result RegisterAffine(const Image& fixed, const Image& moving, const Settings& settings) {
  const auto affine = itk::AffineTransform<double, 3>::New();
  affine->SetCenter(PointAt(fixed, 0.5));
  return RegisterByMattes(fixed, moving, settings, affine);
}

Result RegisterBSpline(const Image& fixed, const Image& moving, const Settings& settings) {
  using BSpline = itk::BSplineTransform<double, 3>;
  BSpline::PhysicalDimensionsType extent;
  for (unsigned int axis = 0; axis < 3; ++axis) {
    extent[axis] = fixed.GetSpacing()[axis] * static_cast<double>(fixed.GetLargestPossibleRegion().GetSize(axis));
  }
  const auto spline = BSpline::New();
  spline->SetTransformDomainOrigin(PointAt(fixed, 0));
  spline->SetTransformDomainPhysicalDimensions(extent);
  spline->SetTransformDomainDirection(fixed.GetDirection());
  spline->SetTransformDomainMeshSize(BSpline::MeshSizeType::Filled(settings.meshSize));
  spline->SetIdentity();
  return RegisterByMattes(fixed, moving, settings, spline);
}

SyN::Pointer NewSyN(const Image& fixed, const Image& moving, const Settings& settings) {
  using Method = SyN;
  using FieldTransform = Method::OutputTransformType;
  auto method = Method::New();
  SetUp(*method, fixed, moving, settings.levels);
  const auto metric = itk::ANTSNeighborhoodCorrelationImageToImageMetricv4<Image, Image>::New();
  metric->SetUseMovingImageGradientFilter(false);
  metric->SetUseFixedImageGradientFilter(false);
  method->SetMetric(metric);

  // Each level's fields lie on that level's virtual domain.
  Method::TransformParametersAdaptorsContainerType adaptors;
  Method::NumberOfIterationsArrayType iterations(settings.levels.size());
  for (const Level& level : settings.levels) {
    const auto shrink = Method::ShrinkFilterType::New();
    shrink->SetInput(&fixed);
    shrink->SetShrinkFactors(level.shrink);
    shrink->UpdateOutputInformation();
    const Image& grid = *shrink->GetOutput();
    const auto adaptor = itk::DisplacementFieldTransformParametersAdaptor<FieldTransform>::New();
    adaptor->SetRequiredSpacing(grid.GetSpacing());
    adaptor->SetRequiredSize(grid.GetLargestPossibleRegion().GetSize());
    adaptor->SetRequiredDirection(grid.GetDirection());
    adaptor->SetRequiredOrigin(grid.GetOrigin());
    iterations[adaptors.size()] = level.iterations;
    adaptors.emplace_back(adaptor);
  }
  method->SetTransformParametersAdaptorsPerLevel(adaptors);
  method->SetNumberOfIterationsPerLevel(iterations);

  const auto field = FieldTransform::DisplacementFieldType::New();
  field->CopyInformation(&fixed);
  field->SetRegions(fixed.GetLargestPossibleRegion());
  field->Allocate(true);
  const auto transform = FieldTransform::New();
  transform->SetDisplacementField(field);
  method->SetInitialTransform(transform);
  return method;
}

Result RegisterSyN(const Image& fixed, const Image& moving, const Settings& settings) {
  const SyN::Pointer method = NewSyN(fixed, moving, settings);
  Result result;
  method->AddObserver(itk::IterationEvent(), [&](const itk::EventObject& event) {
    result.iterations += itk::MultiResolutionIterationEvent().CheckEvent(&event) ? 0 : 1;
  });
  method->Update();
  result.transform = method->GetModifiableTransform();
  return result;
}

}  // namespace pipelines
