#ifndef itkCudaSetIntersectionImageFilter_h
#define itkCudaSetIntersectionImageFilter_h

#include "core/sets/intersection.h"
#include "itkCudaExecution.h"
#include "itkImage.h"
#include "itkImageToImageFilter.h"

namespace itk {

/** \class CudaSetIntersectionImageFilter
 * \brief Counts the elements that each of many sets shares with each other one.
 *
 * Each row of a 2D input, or each slice of a 3D one, is the set of its pixels that are not zero. Output pixel (x, y) is
 * for set y of the input and set x of the second input, or without one of the input itself. The output has spacing 1
 * and origin 0. Only its requested region is computed, so a matrix too large for memory can be streamed.
 *
 * \ingroup CudaFilters
 */
template <typename TInputImage, typename TOutputImage = Image<std::uint32_t, 2>>
class ITK_TEMPLATE_EXPORT CudaSetIntersectionImageFilter : public ImageToImageFilter<TInputImage, TOutputImage>,
                                                           public CudaExecution {
 public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaSetIntersectionImageFilter);

  using Self = CudaSetIntersectionImageFilter;
  using Superclass = ImageToImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  const char* GetNameOfClass() const override { return "CudaSetIntersectionImageFilter"; }

  static_assert(TOutputImage::ImageDimension == 2, "The output must be 2D.");

  using MeasureEnum = cudafilters::SetMeasure;
  using MethodEnum = cudafilters::IntersectionMethod;

  /** Optional. Its rows or slices have the size of the first input's, and are paired with them pixel by pixel. */
  itkSetInputMacro(Input2, TInputImage);
  itkGetInputMacro(Input2, TInputImage);

  /** Count by default, clamped to the output's pixel type. Dice and Jaccard need a float or double output. */
  itkSetMacro(Measure, MeasureEnum);
  itkGetConstMacro(Measure, MeasureEnum);

  /** Auto by default. The result does not depend on it. */
  itkSetMacro(Method, MethodEnum);
  itkGetConstMacro(Method, MethodEnum);
  /** Dense or Sparse after an update. */
  itkGetConstMacro(MethodUsed, MethodEnum);

 protected:
  CudaSetIntersectionImageFilter() { this->AddOptionalInputName("Input2", 1); }
  ~CudaSetIntersectionImageFilter() override = default;

  /** The inputs may hold different numbers of sets, so they need not share a grid. */
  void VerifyInputInformation() const override {}
  void GenerateOutputInformation() override;
  void GenerateInputRequestedRegion() override;
  void GenerateData() override;
  void PrintSelf(std::ostream& os, Indent indent) const override;

 private:
  static constexpr unsigned int SetAxis = TInputImage::ImageDimension - 1;

  const TInputImage& ColumnSets() const { return this->GetInput2() ? *this->GetInput2() : *this->GetInput(); }

  MeasureEnum m_Measure{MeasureEnum::Count};
  MethodEnum m_Method{MethodEnum::Auto};
  MethodEnum m_MethodUsed{MethodEnum::Auto};
};

}  // namespace itk

#include "itkCudaSetIntersectionImageFilter.hxx"

#endif
