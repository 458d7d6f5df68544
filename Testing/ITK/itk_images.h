#pragma once

#include "Testing/Support/scenes.h"
#include "itkCudaFiltersBridge.h"
#include "itkImage.h"
#include "itkResampleImageFilter.h"

namespace cudafilters {

template <class Pixel, unsigned int kDimension>
auto ToItk(const TestImage& source) {
  auto image = itk::Image<Pixel, kDimension>::New();
  itk::CudaFiltersBridge::SetGeometry(*image, source.geometry);
  image->Allocate();
  std::transform(source.voxels.begin(), source.voxels.end(), image->GetBufferPointer(),
                 [](float value) { return static_cast<Pixel>(value); });
  return image;
}

template <class Image>
std::vector<double> ValuesOf(const Image& image) {
  return {image.GetBufferPointer(), image.GetBufferPointer() + image.GetBufferedRegion().GetNumberOfPixels()};
}

/// Stock ITK's resampler, set up to put `moving` on the grid of `reference` in double precision.
template <class Image>
auto StockResampler(const Image& moving, const itk::ImageBase<Image::ImageDimension>& reference) {
  auto resampler = itk::ResampleImageFilter<Image, itk::Image<double, Image::ImageDimension>>::New();
  resampler->SetInput(&moving);
  resampler->SetOutputParametersFromImage(&reference);
  return resampler;
}

inline double LargestDifference(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = a.size() == b.size() ? 0 : HUGE_VAL;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    largest = std::isnan(a[i] - b[i]) ? HUGE_VAL : std::max(largest, std::abs(a[i] - b[i]));
  }
  return largest;
}

}  // namespace cudafilters
