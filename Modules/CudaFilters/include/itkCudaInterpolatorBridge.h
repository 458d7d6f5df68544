#ifndef itkCudaInterpolatorBridge_h
#define itkCudaInterpolatorBridge_h

#include <typeinfo>
#include <utility>

#include "core/itk_v4/interpolators.h"
#include "itkBSplineInterpolateImageFunction.h"
#include "itkConstantBoundaryCondition.h"
#include "itkLabelImageGaussianInterpolateImageFunction.h"
#include "itkLinearInterpolateImageFunction.h"
#include "itkNearestNeighborInterpolateImageFunction.h"
#include "itkWindowedSincInterpolateImageFunction.h"
#include "vnl/vnl_gamma.h"
#if __has_include("itkLabelImageGenericInterpolateImageFunction.h")
#include "itkLabelImageGenericInterpolateImageFunction.h"
#endif

namespace itk::CudaFiltersBridge {

/** \class InterpolatorMatch
 * \brief Finds core's settings for a stock interpolator. A subclass never matches, because it may compute anything.
 * \ingroup CudaFilters
 */
template <typename TImage, typename TCoordinate = double>
class InterpolatorMatch {
 public:
  explicit InterpolatorMatch(const InterpolateImageFunction<TImage, TCoordinate>& interpolator)
      : m_Interpolator(interpolator) {
    this->Try<NearestNeighborInterpolateImageFunction<TImage, TCoordinate>>(Interpolation::Nearest);
    this->Try<LinearInterpolateImageFunction<TImage, TCoordinate>>(Interpolation::Linear);
    if constexpr (std::is_same_v<TCoordinate, double>) {
      this->TrySincs(std::make_integer_sequence<unsigned int, cudafilters::kMaxSincRadius>{});
    }
    if constexpr (std::is_arithmetic_v<typename TImage::PixelType>) {
      this->TrySpline<double>();
      if constexpr (std::is_same_v<typename TImage::PixelType, float>) {
        this->TrySpline<float>();  // The only kind that ITK's Python package has for these images.
      }
#if __has_include("itkLabelImageGenericInterpolateImageFunction.h")
      this->Try<LabelImageGenericInterpolateImageFunction<TImage, LinearInterpolateImageFunction, TCoordinate>>(
          Interpolation::Label);
#endif
    }
    if constexpr (std::is_floating_point_v<typename TImage::PixelType>) {
      this->TryGaussian<GaussianInterpolateImageFunction<TImage, TCoordinate>>(Own::Kind::Gaussian);
      this->TryGaussian<LabelImageGaussianInterpolateImageFunction<TImage, TCoordinate>>(Own::Kind::GaussianLabel);
      this->TrySincOverZeros<Function::HammingWindowFunction>(SincWindow::Hamming);
      this->TrySincOverZeros<Function::CosineWindowFunction>(SincWindow::Cosine);
      this->TrySincOverZeros<Function::WelchWindowFunction>(SincWindow::Welch);
      this->TrySincOverZeros<Function::LanczosWindowFunction>(SincWindow::Lanczos);
      this->TrySincOverZeros<Function::BlackmanWindowFunction>(SincWindow::Blackman);
    }
  }

  /** Empty if core lacks the interpolator. */
  const std::optional<cudafilters::ResampleSettings>& GetSettings() const {
    return m_Settings;
  }

  /** If there is one, it takes the place of the settings' interpolation. */
  const std::optional<cudafilters::ItkInterpolator>& GetItkInterpolator() const {
    return m_Own;
  }

 private:
  using Own = cudafilters::ItkInterpolator;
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
    using Spline = BSplineInterpolateImageFunction<TImage, TCoordinate, TCoefficient>;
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

  // These are the ones that ANTs makes.
  template <template <unsigned int, typename, typename> class TWindow>
  void TrySincOverZeros(SincWindow window) {
    using Sinc = WindowedSincInterpolateImageFunction<TImage, 3, TWindow<3, TCoordinate, TCoordinate>,
                                                      ConstantBoundaryCondition<TImage>, TCoordinate>;
    if (this->Try<Sinc>(Interpolation::Sinc)) {
      m_Settings->sincWindow = window;
      m_Settings->sincRadius = 3;
      m_Own = Own{Own::Kind::SincOverZeros};
    }
  }

  // To core's choice of the input's region, a B-spline stands for an interpolator that may read all of it.
  template <typename TGaussian>
  void TryGaussian(Own::Kind kind) {
    if (this->Try<TGaussian>(Interpolation::BSpline)) {
      const auto& gaussian = static_cast<const TGaussian&>(m_Interpolator);
      m_Own = Own{kind, {{1, 1, 1}}, gaussian.GetAlpha(), vnl_log_gamma(0.5)};
      std::copy_n(gaussian.GetSigma().begin(), TImage::ImageDimension, m_Own->sigma.entries.begin());
    }
  }

  const InterpolateImageFunction<TImage, TCoordinate>& m_Interpolator;
  std::optional<Own> m_Own;
  std::optional<cudafilters::ResampleSettings> m_Settings;
};

}  // namespace itk::CudaFiltersBridge

#endif
