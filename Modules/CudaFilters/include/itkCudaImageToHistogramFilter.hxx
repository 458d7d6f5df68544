#ifndef itkCudaImageToHistogramFilter_hxx
#define itkCudaImageToHistogramFilter_hxx

#include "itkCudaFiltersBridge.h"
#include "itkCudaImageToHistogramFilter.h"

namespace itk {

template <typename TImage>
std::string CudaImageToHistogramFilter<TImage>::GetUnsupportedReason() const {
  if (!Scalar) {
    return "its input is not an itk::Image of integers, float or double";
  }
  return Supported ? "" : "its input is neither 2D nor 3D";
}

template <typename TImage>
cudafilters::Binning CudaImageToHistogramFilter<TImage>::BinningOf(unsigned int component) const {
  const auto entry = [&](const auto* input, const char* name, auto byDefault) {
    if (input != nullptr && input->Get().Size() <= component) {
      throw cudafilters::InputError(
          cudafilters::Concat(name, " has ", input->Get().Size(), " entries; give one for each component of a pixel."));
    }
    return input != nullptr ? static_cast<decltype(byDefault)>(input->Get()[component]) : byDefault;
  };
  cudafilters::Binning binning;
  binning.bins = entry(this->GetHistogramSizeInput(), "HistogramSize", std::int64_t{256});
  if (this->GetAutoMinimumMaximumInput() == nullptr || !this->GetAutoMinimumMaximum()) {
    using Limits = NumericTraits<typename Superclass::ValueType>;
    binning.range = {
        entry(this->GetHistogramBinMinimumInput(), "HistogramBinMinimum",
              static_cast<double>(Limits::NonpositiveMin()) - 0.5),
        entry(this->GetHistogramBinMaximumInput(), "HistogramBinMaximum", static_cast<double>(Limits::max()) + 0.5)};
  }
  return binning;
}

template <typename TImage>
void CudaImageToHistogramFilter<TImage>::BeforeStreamedGenerateData() {
  Superclass::BeforeStreamedGenerateData();
  m_Edges.clear();
  m_NumberOfVoxelsBelowRange = m_NumberOfVoxelsAboveRange = m_NumberOfNonFiniteVoxels = 0;
}

template <typename TImage>
void CudaImageToHistogramFilter<TImage>::GenerateNthInputRequestedRegion(unsigned int piece) {
  Superclass::GenerateNthInputRequestedRegion(piece);
  m_Piece = this->GetInput()->GetRequestedRegion();  // The input's source may yet enlarge it.
}

template <typename TImage>
void CudaImageToHistogramFilter<TImage>::StreamedGenerateData(unsigned int piece) {
  if constexpr (Supported) {
    this->RunInCore([&](const cudafilters::Context& context) { this->CountPiece(piece, context); });
  } else {
    CudaFiltersBridge::Run(*this, this->GetBackend(), [&](const cudafilters::Context& /*context*/) {
      if (this->GetMaskImage() != nullptr) {
        throw cudafilters::InputError("The filter cannot use a mask because " + this->GetUnsupportedReason() +
                                      "; use MaskedImageToHistogramFilter.");
      }
      for (unsigned int component = 0; component < this->GetInput()->GetNumberOfComponentsPerPixel(); ++component) {
        cudafilters::Validate(this->BinningOf(component));
      }
    });
    this->NoteFallback(this->GetUnsupportedReason());
    Superclass::StreamedGenerateData(piece);
  }
}

template <typename TImage>
void CudaImageToHistogramFilter<TImage>::AfterStreamedGenerateData() {
  m_Edges = {};
  if constexpr (!Supported) {
    Superclass::AfterStreamedGenerateData();
  }
}

template <typename TImage>
std::vector<double> CudaImageToHistogramFilter<TImage>::InitializeBins(const cudafilters::Binning& binning,
                                                                       cudafilters::ValueRange range) {
  constexpr double largest = std::numeric_limits<double>::max();
  auto& output = *this->GetOutput();
  output.SetClipBinsAtEnds(true);
  if (!binning.range) {
    const double margin = (range.high - range.low) / static_cast<double>(binning.bins) / this->GetMarginalScale();
    if (largest - range.high > margin) {
      range.high += margin;
    } else {
      output.SetClipBinsAtEnds(false);
    }
  }
  typename Superclass::HistogramSizeType size(1);
  size[0] = binning.bins;
  this->m_Minimum.SetSize(1);
  this->m_Maximum.SetSize(1);
  this->m_Minimum[0] = range.low;
  this->m_Maximum[0] = range.high;
  output.SetMeasurementVectorSize(1);
  output.Initialize(size, this->m_Minimum, this->m_Maximum);

  // Rounded to float, inner edges can pass the maximum, which the stock class tests first.
  std::vector<double> edges(output.GetDimensionMins(0).begin(), output.GetDimensionMins(0).end());
  for (double& edge : edges) {
    edge = std::min(edge, range.high);
  }
  // It also lets into the last bin whatever Math::AlmostEquals takes for the maximum.
  double last = range.high;
  for (int ulp = 0; ulp < 4; ++ulp) {
    last = std::nextafter(last, largest);
  }
  edges.push_back(std::max(last, range.high + 0.1 * std::numeric_limits<double>::epsilon()));
  return edges;
}

template <typename TImage>
void CudaImageToHistogramFilter<TImage>::CountPiece(unsigned int piece, const cudafilters::Context& context) {
  const auto pieceOf = [&](const auto& image) {
    if (!image.GetBufferedRegion().IsInside(m_Piece) && m_Piece.GetNumberOfPixels() > 0) {
      throw cudafilters::InputError("An input's pixels do not cover the image's region; allocate or update it first.");
    }
    const cudafilters::ImageView whole = CudaFiltersBridge::ViewOf(image);
    const cudafilters::Geometry part = CudaFiltersBridge::GeometryOf(image, m_Piece);
    const cudafilters::Index3& start = whole.geometry.start;
    return cudafilters::Crop(whole, {part.start[0] - start[0], part.start[1] - start[1], part.start[2] - start[2]},
                             part.size);
  };
  std::optional<cudafilters::ImageView> mask;
  if (this->GetMaskImage() != nullptr) {
    mask = pieceOf(*this->GetMaskImage());
  }
  cudafilters::Binning binning = this->BinningOf(0);
  binning.makeEdges = [&](const cudafilters::ValueRange& range) {
    return piece == 0 ? m_Edges = this->InitializeBins(binning, range) : m_Edges;
  };
  cudafilters::Context pieceContext = context;
  pieceContext.progress = [&](double fraction, const std::string& stage) {
    context.progress((piece + fraction) / this->GetNumberOfInputRequestedRegions(), stage);
  };

  const cudafilters::Histogram counted =
      cudafilters::ComputeHistogram(pieceOf(*this->GetInput()), binning, mask, pieceContext);
  auto& output = *this->GetOutput();
  for (std::size_t bin = 0; bin < counted.counts.size(); ++bin) {
    output.IncreaseFrequency(bin, counted.counts[bin]);
  }
  m_NumberOfVoxelsBelowRange += counted.below;
  m_NumberOfVoxelsAboveRange += counted.above;
  m_NumberOfNonFiniteVoxels += counted.nonFinite;
}

template <typename TImage>
void CudaImageToHistogramFilter<TImage>::PrintSelf(std::ostream& os, Indent indent) const {
  Superclass::PrintSelf(os, indent);
  this->PrintExecution(os, indent);
  os << indent << "NumberOfVoxelsBelowRange: " << m_NumberOfVoxelsBelowRange << '\n';
  os << indent << "NumberOfVoxelsAboveRange: " << m_NumberOfVoxelsAboveRange << '\n';
  os << indent << "NumberOfNonFiniteVoxels: " << m_NumberOfNonFiniteVoxels << '\n';
}

}  // namespace itk

#endif
