#include "cli/slicer/foreground.h"

#include <cstring>

#include "itkBinaryDilateImageFilter.h"
#include "itkBinaryErodeImageFilter.h"
#include "itkConnectedComponentImageFilter.h"
#include "itkConnectedThresholdImageFilter.h"
#include "itkFlatStructuringElement.h"
#include "itkOtsuThresholdImageFilter.h"
#include "itkRelabelComponentImageFilter.h"

namespace cudafilters::cli::slicer {
namespace {

using Marks = itk::Image<std::uint8_t, 3>;
using Shares = itk::Image<float, 3>;  // Of the way from the least value to the largest, so any pixel type fits.
using Ball = itk::FlatStructuringElement<3>;

Index3 IndexOf(std::int64_t at, const Index3& size) {
  return {at % size[0], at / size[0] % size[1], at / size[0] / size[1]};
}

// Calls `visit(place, value)` for each finite voxel.
template <class Visit>
void ForEachValue(const io::Image& image, const Visit& visit) {
  const Pixels row{image.data(), image.type(), {1, 0, 0}};
  const std::int64_t voxels = image.geometry.Voxels();
  for (std::int64_t at = 0; at < voxels; ++at) {
    if (const double value = row.Load({at, 0, 0}); std::isfinite(value)) {
      visit(at, value);
    }
  }
}

std::pair<double, double> RangeOf(const io::Image& image) {
  std::pair range(HUGE_VAL, -HUGE_VAL);
  ForEachValue(image, [&](std::int64_t /*at*/, double value) {
    range = {std::min(range.first, value), std::max(range.second, value)};
  });
  return range;
}

template <class Voxels>
typename Voxels::Pointer Zeros(const Index3& size) {
  typename Voxels::SizeType extent;
  std::copy(size.begin(), size.end(), extent.begin());
  auto voxels = Voxels::New();
  voxels->SetRegions(extent);
  voxels->Allocate(true);
  return voxels;
}

template <class Filter, class Input>
auto Filtered(const Filter& filter, const Input& input) {
  filter->SetInput(input);
  filter->Update();
  typename Filter::ObjectType::OutputImageType::Pointer output = filter->GetOutput();
  output->DisconnectPipeline();
  return output;
}

Marks::Pointer AboveOtsu(const io::Image& image) {
  constexpr int kBins = 128;
  const std::pair<double, double> range = RangeOf(image);
  if (!(range.first < range.second)) {
    throw InputError(Describe("The image", image.view()) + " is constant, so it has no foreground; check the file.");
  }
  const auto shares = Zeros<Shares>(image.geometry.size);
  const auto finite = Zeros<Marks>(image.geometry.size);
  ForEachValue(image, [&](std::int64_t at, double value) {
    const double share = (value / 2 - range.first / 2) / (range.second / 2 - range.first / 2);
    shares->GetBufferPointer()[at] = static_cast<float>(share);
    finite->GetBufferPointer()[at] = 1;
  });
  const auto otsu = itk::OtsuThresholdImageFilter<Shares, Marks, Marks>::New();
  otsu->SetMaskImage(finite);
  otsu->SetMaskValue(1);
  otsu->SetNumberOfHistogramBins(kBins);
  otsu->SetInsideValue(0);  // Inside is below the threshold.
  otsu->SetOutsideValue(1);
  return Filtered(otsu, shares);
}

Marks::Pointer LargestPart(const Marks::Pointer& marks) {
  using Parts = itk::Image<std::uint32_t, 3>;
  const auto parts = Filtered(itk::ConnectedComponentImageFilter<Marks, Parts>::New(), marks);
  const auto bySize = Filtered(itk::RelabelComponentImageFilter<Parts, Parts>::New(), parts);
  std::transform(bySize->GetBufferPointer(), bySize->GetBufferPointer() + bySize->GetPixelContainer()->Size(),
                 marks->GetBufferPointer(), [](std::uint32_t rank) { return rank == 1 ? 1 : 0; });
  return marks;
}

// A hole is what no corner of the grid reaches.
Marks::Pointer WithoutHoles(const Marks::Pointer& marks, const Index3& size) {
  const auto flood = itk::ConnectedThresholdImageFilter<Marks, Marks>::New();
  for (int corner = 0; corner < 8; ++corner) {
    flood->AddSeed({{corner % 2 * (size[0] - 1), corner / 2 % 2 * (size[1] - 1), corner / 4 * (size[2] - 1)}});
  }
  flood->SetLower(0);
  flood->SetUpper(0);
  flood->SetReplaceValue(1);
  Marks::Pointer outside = Filtered(flood, marks);
  std::uint8_t* const first = outside->GetBufferPointer();
  std::transform(first, first + Product(size), first, std::logical_not<>());
  return outside;
}

Ball BallOf(double radius, const io::Image& image) {
  constexpr double kMostVoxels = 100;
  Ball::RadiusType voxels{};
  for (int axis = 0; axis < image.geometry.dimension; ++axis) {
    const double reach = std::ceil(radius / image.geometry.spacing[axis]);
    if (!(reach >= 0 && reach <= kMostVoxels)) {
      throw InputError(Concat("A radius of ", radius, " is not from 0 to ", kMostVoxels, " voxels of '", image.name,
                              "'; change --ROIAutoClosingSize or --ROIAutoDilateSize."));
    }
    voxels[axis] = static_cast<itk::SizeValueType>(reach);
  }
  return Ball::Ball(voxels);
}

template <template <class, class, class> class Morphology>
Marks::Pointer Morphed(const Marks::Pointer& marks, const Ball& ball) {
  const auto filter = Morphology<Marks, Marks, Ball>::New();
  filter->SetKernel(ball);
  filter->SetForegroundValue(1);
  filter->SetBackgroundValue(0);
  return Filtered(filter, marks);
}

}  // namespace

io::Image FindForeground(const io::Image& image, double closing, double margin, const Context& context) {
  const Ball closingBall = BallOf(closing, image);
  const Ball marginBall = BallOf(margin, image);
  const auto proceed = [&](double fraction) {
    if (context.progress) {
      context.progress(fraction, "foreground");
    }
    if (context.cancelled && context.cancelled()) {
      throw Cancelled();
    }
  };
  Marks::Pointer marks = LargestPart(AboveOtsu(image));
  proceed(0.25);
  marks = Morphed<itk::BinaryDilateImageFilter>(marks, closingBall);
  proceed(0.5);
  marks = WithoutHoles(Morphed<itk::BinaryErodeImageFilter>(marks, closingBall), image.geometry.size);
  proceed(0.75);
  marks = Morphed<itk::BinaryDilateImageFilter>(marks, marginBall);
  io::Image mask(image.geometry, PixelType::UInt8);
  std::memcpy(mask.data(), marks->GetBufferPointer(), mask.size());
  return mask;
}

Vec3 CentreOfMass(const io::Image& image, bool mask) {
  const double least = RangeOf(image).first;
  double mass = 0;
  Vec3 moment;
  ForEachValue(image, [&](std::int64_t at, double value) {
    const double weight = mask ? static_cast<double>(value != 0) : value - least;
    mass += weight;
    moment = moment + weight * ToVec3(IndexOf(at, image.geometry.size));
  });
  // The registration has the better words for an empty image.
  return mass > 0 ? image.geometry.IndexToPhysical()((1 / mass) * moment) : image.geometry.Centre();
}

}  // namespace cudafilters::cli::slicer
