# ITK's registration templates are slow to compile, so the example, the tests and the benchmarks share this library.
add_library(CudaFiltersPipelines STATIC pipelines.cpp)
cudafilters_configure_target(CudaFiltersPipelines)
target_link_libraries(CudaFiltersPipelines PUBLIC CudaFilters CudaFiltersPhantom)

add_executable(itk_pipeline itk_pipeline.cpp)
cudafilters_configure_target(itk_pipeline)
target_link_libraries(itk_pipeline PRIVATE CudaFiltersPipelines)
foreach(pipeline multimodal bspline syn)
  add_test(NAME Examples.itk_pipeline.${pipeline} COMMAND itk_pipeline ${pipeline})
  add_test(NAME Examples.itk_pipeline.${pipeline}.accelerated COMMAND itk_pipeline ${pipeline} --accelerated)
endforeach()
