add_subdirectory("${CudaFilters_SOURCE_DIR}/Examples/Pipelines" "${CudaFilters_BINARY_DIR}/Examples/Pipelines")

if(CudaFilters_BUILD_CLI)
  cudafilters_add_tests(cudafilters_pipeline_tests . CudaFiltersPipelines CudaFiltersFiles ${ITK_LIBRARIES})
  target_link_libraries(cudafilters_benchmarks PRIVATE CudaFiltersPipelines)
endif()
