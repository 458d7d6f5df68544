#ifndef itkCudaImageToHistogramFilter_h
#define itkCudaImageToHistogramFilter_h

#include "core/histogram/histogram.h"
#include "itkCudaExecution.h"
#include "itkImageToHistogramFilter.h"

namespace itk {

/** \class CudaImageToHistogramFilter
 * \brief Gives the bins and counts of Statistics::ImageToHistogramFilter, and takes an optional mask.
 *
 * NaN and infinite voxels are left out of the automatic range and of the bins. Core takes scalar 2D and 3D images; any
 * other runs in the stock class.
 *
 * \ingroup CudaFilters
 */
template <typename TImage>
class ITK_TEMPLATE_EXPORT CudaImageToHistogramFilter : public Statistics::ImageToHistogramFilter<TImage>,
                                                       public CudaExecution {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaImageToHistogramFilter);

  using Self = CudaImageToHistogramFilter;
  using Superclass = Statistics::ImageToHistogramFilter<TImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaImageToHistogramFilter"; }

  using MaskImageType = Image<unsigned char, TImage::ImageDimension>;

  /** On the image's grid. Only voxels where it is not zero are counted, or looked at for the automatic range. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

  /** The voxels inside the mask that are in no bin. They are 0 after an update that ran in the stock class. */
  itkGetConstMacro(NumberOfVoxelsBelowRange, std::uint64_t);
  itkGetConstMacro(NumberOfVoxelsAboveRange, std::uint64_t);
  itkGetConstMacro(NumberOfNonFiniteVoxels, std::uint64_t);

 protected:
  CudaImageToHistogramFilter() { this->AddOptionalInputName("MaskImage"); }
  ~CudaImageToHistogramFilter() override = default;

  /** A clause that says what core lacks for this type of image, or nothing. */
  std::string GetUnsupportedReason() const;

  void BeforeStreamedGenerateData() override;
  void GenerateNthInputRequestedRegion(unsigned int piece) override;
  void StreamedGenerateData(unsigned int piece) override;
  void AfterStreamedGenerateData() override;
  void PrintSelf(std::ostream& os, Indent indent) const override;

 private:
  using Pixel = typename TImage::PixelType;
  static constexpr bool Scalar = std::is_arithmetic_v<Pixel> && !std::is_same_v<Pixel, long double> &&
                                 std::is_base_of_v<Image<Pixel, TImage::ImageDimension>, TImage>;
  static constexpr bool Supported = Scalar && (TImage::ImageDimension == 2 || TImage::ImageDimension == 3);

  cudafilters::Binning BinningOf(unsigned int component) const;
  /** Gives the output the stock class's bins, and returns their edges. */
  std::vector<double> InitializeBins(const cudafilters::Binning& binning, cudafilters::ValueRange range);
  void CountPiece(unsigned int piece, const cudafilters::Context& context);

  typename TImage::RegionType m_Piece;
  std::vector<double> m_Edges;
  std::uint64_t m_NumberOfVoxelsBelowRange{0};
  std::uint64_t m_NumberOfVoxelsAboveRange{0};
  std::uint64_t m_NumberOfNonFiniteVoxels{0};
};

}  // namespace itk

#include "itkCudaImageToHistogramFilter.hxx"

#endif
