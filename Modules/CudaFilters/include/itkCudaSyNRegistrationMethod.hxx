#ifndef itkCudaSyNRegistrationMethod_hxx
#define itkCudaSyNRegistrationMethod_hxx

#include "itkCudaExecutionLog.h"
#include "itkCudaSyNRegistrationMethod.h"
#include "itkCudaTransformBridge.h"
#include "itkDisplacementFieldTransformParametersAdaptor.h"
#include "itkWindowConvergenceMonitoringFunction.h"

namespace itk {

template <typename TStockMethod>
void CudaSyNRegistrationMethod<TStockMethod>::GenerateData() {
  this->Deliver();  // A second update starts from the fields of the first.
  this->AllocateOutputs();
  for (this->m_CurrentLevel = 0; this->m_CurrentLevel < this->m_NumberOfLevels; ++this->m_CurrentLevel) {
    this->SetLevel({});
    this->InitializeRegistrationAtEachLevel(this->m_CurrentLevel);
    this->m_CompositeTransform->RemoveTransform();  // The output, which has no part in the levels.
    this->StartOptimization();
    this->m_CompositeTransform->AddTransform(this->m_OutputTransform);
  }
  this->SetLevel({});
  this->WithSyn("Compose", [&](const cudafilters::Syn& syn) {
    const FieldPointer forward = CudaFiltersBridge::NewField<Field>(syn.grid());
    const FieldPointer inverse = CudaFiltersBridge::NewField<Field>(syn.grid());
    syn.Compose(CudaFiltersBridge::MutableViewOf(*forward), CudaFiltersBridge::MutableViewOf(*inverse));
    this->m_OutputTransform->SetDisplacementField(forward);
    this->m_OutputTransform->SetInverseDisplacementField(inverse);
  });
  this->GetTransformOutput()->Set(this->m_OutputTransform);
}

template <typename TStockMethod>
void CudaSyNRegistrationMethod<TStockMethod>::InitializeRegistrationAtEachLevel(const SizeValueType level) {
  // The event that opens a level may change its adaptor.
  const auto plainGrid = [&]() -> std::optional<cudafilters::Geometry> {
    const auto* adaptor = this->m_TransformParametersAdaptorsPerLevel[level].GetPointer();
    if (adaptor == nullptr ||
        typeid(*adaptor) != typeid(DisplacementFieldTransformParametersAdaptor<OutputTransformType>)) {
      return std::nullopt;
    }
    return CudaFiltersBridge::GridOfFieldParameters(adaptor->GetRequiredFixedParameters().data_block(),
                                                    Field::ImageDimension);
  };
  // Nothing reads the output's fields before they are replaced, so this spares the adaptor from resampling them.
  if (const auto grid = plainGrid(); grid && this->m_OutputTransform->GetDisplacementField() != nullptr) {
    this->m_OutputTransform->SetDisplacementField(CudaFiltersBridge::NewZeroField<Field>(*grid));
  }
  if (level == 0) {
    return Superclass::InitializeRegistrationAtEachLevel(level);
  }
  {
    const typename Superclass::ShrinkOverrideType::Scope scope(this->m_VirtualDomainImage);
    TStockMethod::Superclass::InitializeRegistrationAtEachLevel(level);
  }
  if (const auto grid = plainGrid()) {
    this->WithSyn("AdaptTransformParameters", [&](cudafilters::Syn& syn) { syn.Regrid(*grid); });
  } else if (const auto adaptor = this->m_TransformParametersAdaptorsPerLevel[level]) {
    this->Deliver();
    for (const int side : {1, 0}) {
      adaptor->SetTransform(this->ToMiddle(side));
      adaptor->AdaptTransformParameters();
    }
  }
}

template <typename TStockMethod>
void CudaSyNRegistrationMethod<TStockMethod>::StartOptimization() {
  if (this->m_NumberOfIterationsPerLevel[this->m_CurrentLevel] == 0) {
    return Superclass::StartOptimization();
  }
  if (const std::string reason = this->PrepareMetrics(); !reason.empty()) {
    this->ReleaseMetrics();
    this->Deliver();
    CudaExecutionLog::Add({this->GetNameOfClass(), "StartOptimization", BackendEnum::Auto, reason, 1, 0});
    return Superclass::StartOptimization();
  }
  CudaFiltersBridge::WithItkErrors(*this, [&] { this->SetLevel(this->GetLevel()); });
  const auto monitor = Function::WindowConvergenceMonitoringFunction<Real>::New();
  monitor->SetWindowSize(this->m_ConvergenceWindowSize);
  while (this->m_CurrentIteration++ < this->m_NumberOfIterationsPerLevel[this->m_CurrentLevel] &&
         !this->m_IsConverged) {
    std::vector<std::array<cudafilters::MetricResult, 2>> results;
    this->WithSyn("Iteration", [&](cudafilters::Syn& syn) { results = syn.Iterate(this->GetStep(syn.grid())); });
    this->m_CurrentMetricValue = 0;
    for (int side = 0; side < 2; ++side) {
      for (std::size_t at = 0; at < m_Terms.size(); ++at) {
        m_Terms[at].execution->AcceptFromSyN(results[at][side]);
        m_Terms[at].execution->m_CatchUp = [this, metric = m_Terms[at].metric.GetPointer()] { this->CatchUp(*metric); };
      }
      this->m_CurrentMetricValue += m_Terms[0].metric->GetCurrentValue();
    }
    this->m_CurrentMetricValue /= 2;
    monitor->AddEnergyValue(this->m_CurrentMetricValue);
    this->m_CurrentConvergenceValue = monitor->GetConvergenceValue();
    this->m_IsConverged = this->m_CurrentConvergenceValue < this->m_ConvergenceThreshold;
    this->InvokeEvent(IterationEvent());
  }
}

template <typename TStockMethod>
std::string CudaSyNRegistrationMethod<TStockMethod>::PrepareMetrics() {
  this->ReleaseMetrics();
  if (!this->m_DownsampleImagesForMetricDerivatives) {
    return "DownsampleImagesForMetricDerivatives is off";
  }
  auto* several = dynamic_cast<MultiMetric*>(this->m_Metric.GetPointer());
  for (SizeValueType at = 0; at < this->m_NumberOfMetrics; ++at) {
    Object* metric = several != nullptr ? static_cast<Object*>(several->GetMetricQueue()[at]) : this->m_Metric;
    const Term term{dynamic_cast<ImageMetric*>(metric), dynamic_cast<CudaImageMetricExecution*>(metric)};
    if (term.metric == nullptr || term.execution == nullptr) {
      return cudafilters::Concat("CudaFilters has no ", metric->GetNameOfClass(), " of this kind");
    }
    m_Terms.push_back(term);
    for (const auto& mask : {this->m_FixedImageMasks[at], this->m_MovingImageMasks[at]}) {
      if (const auto* image = dynamic_cast<const Mask*>(mask.GetPointer()); mask && !(image && image->GetImage())) {
        return "a mask is not an image";
      }
    }
  }

  const cudafilters::Geometry domain = CudaFiltersBridge::GeometryOf(*m_Terms[0].metric->GetVirtualImage());
  const cudafilters::Geometry* ahead = this->GridAhead();
  if (!cudafilters::IsSameSynGrid(ahead != nullptr ? *ahead : this->ViewFields()[0].geometry, domain)) {
    return "the fields do not lie on the virtual domain";
  }
  const std::array<const typename TStockMethod::InitialTransformType*, 2> initial{this->GetFixedInitialTransform(),
                                                                                  this->m_CompositeTransform};
  for (int side = 0; side < 2; ++side) {
    m_InitialTransforms[side] = Composite::New();
    if (initial[side] != nullptr) {
      m_InitialTransforms[side]->AddTransform(const_cast<typename TStockMethod::InitialTransformType*>(initial[side]));
      m_InitialTransforms[side]->FlattenTransformQueue();
    }
    for (const std::string& reason : {CudaFiltersBridge::WhyNoChain(*m_InitialTransforms[side]),
                                      CudaFiltersBridge::WhyNoChain(*this->ToMiddle(side))}) {
      if (!reason.empty()) {
        return reason;
      }
    }
  }

  const auto identity = TStockMethod::DisplacementFieldTransformType::New();
  identity->SetDisplacementField(CudaFiltersBridge::NewZeroField<Field>(domain));
  for (const Term& term : m_Terms) {
    term.metric->SetFixedTransform(identity);
    term.metric->SetMovingTransform(identity);
    if (std::string reason = term.execution->WhyNotForSyN(); !reason.empty()) {
      return reason;
    }
  }
  if (several != nullptr) {
    several->SetFixedTransform(identity);
    several->SetMovingTransform(identity);
    several->Initialize();  // It checks and completes the weights.
  }
  return {};
}

template <typename TStockMethod>
void CudaSyNRegistrationMethod<TStockMethod>::ReleaseMetrics() {
  for (const Term& term : std::exchange(m_Terms, {})) {
    term.execution->m_CatchUp = nullptr;
  }
}

template <typename TStockMethod>
cudafilters::SynLevel CudaSyNRegistrationMethod<TStockMethod>::GetLevel() {
  using CudaFiltersBridge::MetricImageOf;
  const auto maskOf = [](const auto& mask) {
    return mask ? std::optional(MetricImageOf(*static_cast<const Mask&>(*mask).GetImage())) : std::nullopt;
  };
  cudafilters::SynLevel level{{},
                              {CudaFiltersBridge::ToChain(*m_InitialTransforms[0], "The fixed initial transform"),
                               CudaFiltersBridge::ToChain(*m_InitialTransforms[1], "The moving initial transform")}};
  for (std::size_t at = 0; at < m_Terms.size(); ++at) {
    level.pairs.push_back(
        {{MetricImageOf(*this->m_FixedSmoothImages[at]), MetricImageOf(*this->m_MovingSmoothImages[at])},
         {maskOf(this->m_FixedImageMasks[at]), maskOf(this->m_MovingImageMasks[at])}});
  }
  return level;
}

template <typename TStockMethod>
cudafilters::SynStep CudaSyNRegistrationMethod<TStockMethod>::GetStep(const cudafilters::Geometry& grid) {
  cudafilters::SynStep step;
  for (const Term& term : m_Terms) {
    step.metrics.push_back(term.execution->GetCoreSettings());
  }
  if (auto* several = dynamic_cast<MultiMetric*>(this->m_Metric.GetPointer())) {
    const auto& weights = several->GetMetricWeights();
    step.weights.assign(weights.begin(), weights.end());
  }
  if (!this->m_OptimizerWeightsAreIdentity && this->m_OptimizerWeights.Size() == Field::ImageDimension) {
    std::copy_n(this->m_OptimizerWeights.begin(), Field::ImageDimension, step.axisWeights.entries.begin());
  }
  step.update = CudaFiltersBridge::SynSmoothingFor(this->GetGaussianSmoothingVarianceForTheUpdateField(), grid);
  if (const double variance = this->GetGaussianSmoothingVarianceForTheTotalField(); variance > 0) {
    step.total = CudaFiltersBridge::SynSmoothingFor(variance, grid);
  }
  step.length = this->m_LearningRate;
  step.opposite = this->m_AverageMidPointGradients;
  return step;
}

template <typename TStockMethod>
void CudaSyNRegistrationMethod<TStockMethod>::CatchUp(ImageMetric& metric) {
  this->Deliver();
  const auto fromMiddle = [&](int side) {
    auto composite = Composite::New();
    composite->AddTransform(m_InitialTransforms[side]);
    composite->AddTransform(this->ToMiddle(side)->GetInverseTransform());
    composite->FlattenTransformQueue();
    composite->SetOnlyMostRecentTransformToOptimizeOn();
    return composite;
  };
  metric.SetFixedTransform(fromMiddle(0));
  metric.SetMovingTransform(fromMiddle(1));
  metric.Initialize();
}

template <typename TStockMethod>
cudafilters::Syn::Fields CudaSyNRegistrationMethod<TStockMethod>::ViewFields() const {
  cudafilters::Syn::Fields views;
  for (int which = 0; which < 4; ++which) {
    const OutputTransformType* half = this->ToMiddle(which / 2);
    if (half != nullptr) {
      const Field* field = which % 2 == 0 ? half->GetDisplacementField() : half->GetInverseDisplacementField();
      views[which] = field != nullptr ? CudaFiltersBridge::ViewOf(*field) : views[which];
    }
  }
  return views;
}

template <typename TStockMethod>
void CudaSyNRegistrationMethod<TStockMethod>::CopyFields(const cudafilters::Syn& syn) {
  const auto copyOf = [&](int which) {
    FieldPointer field = CudaFiltersBridge::NewField<Field>(syn.grid());
    syn.CopyField(which, CudaFiltersBridge::MutableViewOf(*field));
    return field;
  };
  for (int side = 0; side < 2; ++side) {
    this->ToMiddle(side)->SetDisplacementField(copyOf(2 * side));
    this->ToMiddle(side)->SetInverseDisplacementField(copyOf(2 * side + 1));
  }
}

}  // namespace itk

#endif
