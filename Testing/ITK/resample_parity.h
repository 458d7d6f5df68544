#pragma once

#include "Testing/ITK/itk_images.h"
#include "Testing/Support/backend_test.h"
#include "itkCudaResampleImageFilter.h"

namespace cudafilters {

/// Our resampler and the stock one, set up alike.
template <class Image>
struct Resamplers {
  using Stock = itk::ResampleImageFilter<Image, Image>;
  using Ours = itk::CudaResampleImageFilter<Image, Image>;

  Resamplers(Backend backend, const typename Image::Pointer& input, const Geometry& grid) {
    const auto reference = itk::ImageBase<Image::ImageDimension>::New();
    itk::CudaFiltersBridge::SetGeometry(*reference, grid);
    ours->SetBackend(backend);
    Set([&](Stock& filter) {
      filter.SetInput(input);
      filter.SetOutputParametersFromImage(reference);
    });
  }

  template <class Setter>
  void Set(const Setter& setter) const {
    setter(*stock);
    setter(*ours);
  }

  template <class Interpolator>
  void Use() const {
    Set([](Stock& filter) { filter.SetInterpolator(Interpolator::New()); });
  }

  void Use(const typename Stock::TransformType* transform) const {
    Set([&](Stock& filter) { filter.SetTransform(transform); });
  }

  typename Stock::Pointer stock = Stock::New();
  typename Ours::Pointer ours = Ours::New();
};

/// Every component of every pixel of a dense image.
inline std::vector<double> ScalarsOf(ImageView view) {
  std::vector<double> scalars(view.geometry.Voxels() * view.pixels.components);
  view.pixels.strides = {1, 0, 0};
  for (std::size_t at = 0; at < scalars.size(); ++at) {
    scalars[at] = view.pixels.Load({static_cast<std::int64_t>(at), 0, 0});
  }
  return scalars;
}

class ResampleParity : public BackendTest {
 protected:
  enum class Match { Exact, WithinTolerance };

  template <class Image>
  typename Image::Pointer Noise(const Geometry& grid, double low = 1, double high = 250, int components = 1) {
    auto image = Image::New();
    itk::CudaFiltersBridge::SetGeometry(*image, grid);
    image->SetNumberOfComponentsPerPixel(components);
    image->Allocate();
    MutablePixels scalars = itk::CudaFiltersBridge::MutableViewOf(*image).pixels;
    scalars.strides = {1, 0, 0};
    for (std::int64_t at = 0; at < grid.Voxels() * scalars.components; ++at) {
      scalars.Store({at, 0, 0}, random.Uniform(low, high));
    }
    return image;
  }

  template <class Image>
  void ExpectSame(const Resamplers<Image>& both, Match match = Match::WithinTolerance) const {
    both.Set([](auto& filter) { filter.UpdateLargestPossibleRegion(); });
    EXPECT_EQ(both.ours->GetBackendUsed(), GetParam()) << both.ours->GetFallbackReason();
    ExpectSame(itk::CudaFiltersBridge::ViewOf(*both.ours->GetOutput()),
               itk::CudaFiltersBridge::ViewOf(*both.stock->GetOutput()), match);
  }

  static void ExpectSame(const ImageView& ours, const ImageView& stock, Match match) {
    const std::vector<double> expected = ScalarsOf(stock);
    const auto [low, high] = std::minmax_element(expected.begin(), expected.end());
    ASSERT_LT(*low, *high) << "A constant output proves nothing.";
    const double largest = std::max(-*low, *high);
    const PixelType type = stock.pixels.type;
    const double tolerance = type == PixelType::Float32   ? 1e-5 * largest
                             : type == PixelType::Float64 ? 1e-10 * largest
                                                          : 1;
    EXPECT_LE(LargestDifference(ScalarsOf(ours), expected), match == Match::Exact ? 0 : tolerance);
  }

  template <unsigned int kDimension>
  auto RandomAffine() {
    const Affine map = random.Pose(40, 1, {}, kDimension) * Affine{Diagonal({{1.2, 0.8, 1}}), {}};
    return itk::CudaFiltersBridge::ToTransform<kDimension>(map, random.Direction(kDimension));
  }

  Random random{17};
};

}  // namespace cudafilters
