#include "core/convolution/taps.h"

#include "core/base/launch.h"
#include "core/convolution/conversion.h"
#include "core/image/resident_image.h"

namespace cudafilters::convolution {
namespace {

std::vector<double> ReadWeights(const Executor& executor, const ImageView& kernel) {
  const Index3& size = kernel.geometry.size;
  const auto read = [&](const auto& on, const Pixels& pixels) {
    Buffer<double> weights(on, Product(size));
    ForEachVoxel(on, size, LoadVoxel<double>{pixels, size, {weights.data(), size, DenseStrides(size)}});
    return weights.ToVector();
  };
  return kernel.location == Location::Host ? read(Host{}, kernel.pixels)
                                           : read(executor, ResidentImage(executor, kernel, "The kernel").pixels());
}

}  // namespace

void CheckKernel(const ImageView& kernel) {
  const std::string subject = Describe("The kernel", kernel);
  Geometry extent;  // Only its size matters.
  extent.size = kernel.geometry.size;
  Validate(extent, subject);
  if (kernel.pixels.data == nullptr) {
    throw InputError(subject + " has no pixel buffer; allocate it first.");
  }
  if (kernel.pixels.components != 1) {
    throw InputError(Concat(subject, " has ", kernel.pixels.components, " components; give a scalar image."));
  }
  if (extent.Voxels() > kMostKernelWeights) {
    throw InputError(Concat(subject, " has ", extent.Voxels(), " weights, and the limit is ", kMostKernelWeights,
                            "; crop it, or check that the image and the kernel are not swapped."));
  }
}

Taps ReadTaps(const Executor& executor, const ImageView& kernel, bool normalize) {
  const std::string subject = Describe("The kernel", kernel);
  Taps taps{kernel.geometry.size, ReadWeights(executor, kernel)};
  std::reverse(taps.weights.begin(), taps.weights.end());
  double sum = 0;
  double magnitude = 0;
  for (const double weight : taps.weights) {
    sum += weight;
    magnitude += std::abs(weight);
  }
  if (!std::isfinite(magnitude)) {
    throw InputError(subject + " has a weight that is NaN or infinite; replace it with a number.");
  }
  if (normalize) {
    // A sum this small is what rounding leaves of zero.
    if (std::abs(sum) <= magnitude * (kernel.pixels.type == PixelType::Float32 ? 6e-8 : 1e-14)) {
      throw InputError(subject + " sums to zero and cannot be normalised; turn normalisation off.");
    }
    for (double& weight : taps.weights) {
      weight /= sum;
    }
  }
  return taps;
}

std::optional<AxisTaps> Factorize(const Taps& taps, double tolerance) {
  const std::vector<double>& weights = taps.weights;
  const auto largest =
      std::max_element(weights.begin(), weights.end(), [](double a, double b) { return std::abs(a) < std::abs(b); });
  const double pivot = *largest != 0 ? *largest : 1;
  AxisTaps rows;
  for (int axis = 0; axis < 3; ++axis) {
    Index3 index = IndexAt(largest - weights.begin(), taps.size);
    for (index[axis] = 0; index[axis] < taps.size[axis]; ++index[axis]) {
      rows.weights[axis].push_back(weights[Offset(index, DenseStrides(taps.size))] / (axis == 0 ? 1 : pivot));
    }
  }
  double error = 0;
  double magnitude = 0;
  auto weight = weights.begin();
  for (const double z : rows.weights[2]) {
    for (const double y : rows.weights[1]) {
      for (const double x : rows.weights[0]) {
        error += std::abs(*weight - x * y * z);
        magnitude += std::abs(*weight++);
      }
    }
  }
  return error <= tolerance * magnitude ? std::optional(rows) : std::nullopt;
}

}  // namespace cudafilters::convolution
