#ifndef itkCudaInterpolatorBridge_h
#define itkCudaInterpolatorBridge_h

#include <typeinfo>
#include <utility>

#include "core/resampling/resample.h"
#include "itkBSplineInterpolateImageFunction.h"
#include "itkLinearInterpolateImageFunction.h"
#include "itkNearestNeighborInterpolateImageFunction.h"
#include "itkWindowedSincInterpolateImageFunction.h"
#if __has_include("itkLabelImageGenericInterpolateImageFunction.h")
#include "itkLabelImageGenericInterpolateImageFunction.h"
#endif

namespace itk::CudaFiltersBridge {

/** \class InterpolatorMatch
 * \brief Finds core's settings for a stock interpolator. A subclass never matches, because it may compute anything.
 * \ingroup CudaFilters
 */
template <typename TImage>
class InterpolatorMatch {
 public:
  explicit InterpolatorMatch(const InterpolateImageFunction<TImage, double>& interpolator)
      : m_Interpolator(interpolator) {
    this->Try<NearestNeighborInterpolateImageFunction<TImage, double>>(Interpolation::Nearest);
    this->Try<LinearInterpolateImageFunction<TImage, double>>(Interpolation::Linear);
    this->TrySincs(std::make_integer_sequence<unsigned int, cudafilters::kMaxSincRadius>{});
    if constexpr (std::is_arithmetic_v<typename TImage::PixelType>) {
      this->TrySpline<double>();
      if constexpr (std::is_same_v<typename TImage::PixelType, float>) {
        this->TrySpline<float>();  // The only kind that ITK's Python package has for these images.
      }
#if __has_include("itkLabelImageGenericInterpolateImageFunction.h")
      this->Try<LabelImageGenericInterpolateImageFunction<TImage, LinearInterpolateImageFunction, double>>(
          Interpolation::Label);
#endif
    }
  }

  /** Empty if core lacks the interpolator. */
  const std::optional<cudafilters::ResampleSettings>& GetSettings() const {
    return m_Settings;
  }

 private:
  using Interpolation = cudafilters::Interpolation;
  using SincWindow = cudafilters::SincWindow;

  template <typename TInterpolator>
  bool Try(Interpolation interpolation) {
    const bool same = typeid(m_Interpolator) == typeid(TInterpolator);
    if (same) {
      m_Settings = cudafilters::ResampleSettings{{}, interpolation};
    }
    return same;
  }

  template <typename TCoefficient>
  void TrySpline() {
    using Spline = BSplineInterpolateImageFunction<TImage, double, TCoefficient>;
    if (this->Try<Spline>(Interpolation::BSpline)) {
      m_Settings->splineOrder = static_cast<int>(static_cast<const Spline&>(m_Interpolator).GetSplineOrder());
    }
  }

  template <unsigned int... VBelowRadius>
  void TrySincs(std::integer_sequence<unsigned int, VBelowRadius...> /*radii*/) {
    (this->TrySinc<VBelowRadius + 1, Function::HammingWindowFunction>(SincWindow::Hamming), ...);
    (this->TrySinc<VBelowRadius + 1, Function::CosineWindowFunction>(SincWindow::Cosine), ...);
    (this->TrySinc<VBelowRadius + 1, Function::WelchWindowFunction>(SincWindow::Welch), ...);
    (this->TrySinc<VBelowRadius + 1, Function::LanczosWindowFunction>(SincWindow::Lanczos), ...);
    (this->TrySinc<VBelowRadius + 1, Function::BlackmanWindowFunction>(SincWindow::Blackman), ...);
  }

  template <unsigned int VRadius, template <unsigned int, typename, typename> class TWindow>
  void TrySinc(SincWindow window) {
    using Sinc = WindowedSincInterpolateImageFunction<TImage, VRadius, TWindow<VRadius, double, double>>;
    if (this->Try<Sinc>(Interpolation::Sinc)) {
      m_Settings->sincWindow = window;
      m_Settings->sincRadius = VRadius;
    }
  }

  const InterpolateImageFunction<TImage, double>& m_Interpolator;
  std::optional<cudafilters::ResampleSettings> m_Settings;
};

}  // namespace itk::CudaFiltersBridge

#endif
