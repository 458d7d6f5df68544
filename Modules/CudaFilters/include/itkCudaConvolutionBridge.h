#ifndef itkCudaConvolutionBridge_h
#define itkCudaConvolutionBridge_h

#include <optional>
#include <typeinfo>

#include "core/convolution/gaussian.h"
#include "itkConstantBoundaryCondition.h"
#include "itkImage.h"
#include "itkPeriodicBoundaryCondition.h"
#include "itkZeroFluxNeumannBoundaryCondition.h"

/** Translates pixel types, boundary conditions and kernels for the convolution and Gaussian filters. */
namespace itk::CudaConvolutionBridge {

template <typename... TImages>
constexpr bool AreScalar = ((std::is_arithmetic_v<typename TImages::PixelType> &&
                             !std::is_same_v<typename TImages::PixelType, bool>)&&...);

inline constexpr const char* NotScalar = "its pixels are not plain numbers";
inline constexpr const char* UnknownBoundary = "its boundary condition is not zero-flux Neumann, constant or periodic";

struct Boundary {
  cudafilters::ConvolutionBoundary kind{};
  double outside{0};
};

/** Core's form of one of ITK's own conditions. A class derived from one of them may do anything, and has none. */
template <typename TImage>
std::optional<Boundary> BoundaryOf(const ImageBoundaryCondition<TImage>* condition) {
  if constexpr (AreScalar<TImage>) {
    const std::type_info& type = condition != nullptr ? typeid(*condition) : typeid(void);
    if (type == typeid(ZeroFluxNeumannBoundaryCondition<TImage>)) {
      return Boundary{cudafilters::ConvolutionBoundary::Replicate};
    }
    if (type == typeid(PeriodicBoundaryCondition<TImage>)) {
      return Boundary{cudafilters::ConvolutionBoundary::Periodic};
    }
    if (type == typeid(ConstantBoundaryCondition<TImage>)) {
      const auto constant = static_cast<const ConstantBoundaryCondition<TImage>*>(condition)->GetConstant();
      return Boundary{cudafilters::ConvolutionBoundary::Zero, static_cast<double>(constant)};
    }
  }
  return std::nullopt;
}

/** Asks `input` for what a kernel of `radius` reads around `region`, and for a whole axis where that wraps round. */
template <unsigned int VDimension>
void RequestAround(const ImageBase<VDimension>& input, ImageRegion<VDimension> region, const Size<VDimension>& radius,
                   const std::array<cudafilters::ConvolutionBoundary, 3>& boundaries) {
  const ImageRegion<VDimension>& largest = input.GetLargestPossibleRegion();
  region.PadByRadius(radius);
  const Size<VDimension> padded = region.GetSize();
  region.Crop(largest);
  for (unsigned int axis = 0; axis < VDimension; ++axis) {
    if (boundaries[axis] == cudafilters::ConvolutionBoundary::Periodic && region.GetSize(axis) < padded[axis]) {
      region.SetIndex(axis, largest.GetIndex(axis));
      region.SetSize(axis, largest.GetSize(axis));
    }
  }
  const_cast<ImageBase<VDimension>&>(input).SetRequestedRegion(region);
}

/** The coefficients of GaussianOperator for a variance in voxels squared, also where its own would be NaN. */
std::vector<double> DiscreteGaussianKernel(double variance, double maximumError, unsigned int maximumRadius);

}  // namespace itk::CudaConvolutionBridge

#endif
