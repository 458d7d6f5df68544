option(CudaFilters_BUILD_FUZZERS "Build the libFuzzer target; needs Clang" OFF)

if(NOT CudaFilters_BUILD_FUZZERS)
  # Never built. It tells clang-tidy how to compile the source.
  add_library(cudafilters_fuzz_sources OBJECT EXCLUDE_FROM_ALL fuzzer.cpp)
  target_link_libraries(cudafilters_fuzz_sources PRIVATE CudaFiltersFiles CudaFiltersTestSupport)
  return()
endif()

find_package(ITK REQUIRED COMPONENTS ITKHDF5 ITKIOImageBase)

# It compiles the parsers itself, with the sanitizers, and needs nothing else of ours.
set(parsers covariance_file itk_io point_columns point_slicer sets_file
  text_cells text_table transform_claims surfaces/damage surfaces/obj_file surfaces/ply_file point_elastix)
list(TRANSFORM parsers REPLACE ".+" "${CudaFilters_MODULE_DIR}/io/\\0.cpp")
file(GLOB formats CONFIGURE_DEPENDS "${CudaFilters_MODULE_DIR}/core/formats/*.cpp")
set(helpers image/geometry image/grids resampling/transform_chain sets/segments)
list(TRANSFORM helpers REPLACE ".+" "${CudaFilters_MODULE_DIR}/core/\\0.cpp")
add_executable(fuzzer fuzzer.cpp ${parsers} ${formats} ${helpers})
cudafilters_compile_together(fuzzer)
cudafilters_configure_target(fuzzer)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE ${sanitizers} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
target_link_options(fuzzer PRIVATE ${sanitizers})
target_include_directories(fuzzer PRIVATE "${CudaFilters_MODULE_DIR}" "${PROJECT_SOURCE_DIR}")
target_include_directories(fuzzer SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(fuzzer PRIVATE ${ITK_LIBRARIES} nlohmann_json::nlohmann_json)
