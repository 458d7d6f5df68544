set(DOCUMENTATION "Medical image registration and its filters on NVIDIA GPUs, with a CPU back end that gives the same answers.")

itk_module(CudaFilters
  DEPENDS
    ITKCommon
    ITKConvolution
    ITKDisplacementField
    ITKImageGrid
    ITKMesh
    ITKMetricsv4
    ITKOptimizersv4
    ITKRegistrationMethodsv4
    ITKSmoothing
    ITKStatistics
    ITKTransform
  TEST_DEPENDS
    ITKTestKernel
  DESCRIPTION "${DOCUMENTATION}"
  EXCLUDE_FROM_DEFAULT
)
