#ifndef itkCudaStockMetricInstances_h
#define itkCudaStockMetricInstances_h

// The library CudaFilters holds the stock metrics for the factory's listed types. A source that includes this header
// uses those, and saves the time to compile its own. They are less optimised, which shows only if the stock class runs.

#include "itkANTSNeighborhoodCorrelationImageToImageMetricv4.h"
#include "itkCorrelationImageToImageMetricv4.h"
#include "itkMattesMutualInformationImageToImageMetricv4.h"
#include "itkMeanSquaresImageToImageMetricv4.h"
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDAFILTERS_STOCK_METRICS(KEYWORDS, PIXEL, DIMENSION)                                                   \
  KEYWORDS class MattesMutualInformationImageToImageMetricv4<Image<PIXEL, DIMENSION>, Image<PIXEL, DIMENSION>>; \
  KEYWORDS class MeanSquaresImageToImageMetricv4<Image<PIXEL, DIMENSION>, Image<PIXEL, DIMENSION>>;             \
  KEYWORDS class CorrelationImageToImageMetricv4<Image<PIXEL, DIMENSION>, Image<PIXEL, DIMENSION>>;             \
  KEYWORDS class ANTSNeighborhoodCorrelationImageToImageMetricv4<Image<PIXEL, DIMENSION>, Image<PIXEL, DIMENSION>>
// NOLINTEND(bugprone-macro-parentheses)
namespace itk {

CUDAFILTERS_STOCK_METRICS(extern template, float, 2);
CUDAFILTERS_STOCK_METRICS(extern template, double, 2);
CUDAFILTERS_STOCK_METRICS(extern template, float, 3);
CUDAFILTERS_STOCK_METRICS(extern template, double, 3);

}  // namespace itk

#endif
