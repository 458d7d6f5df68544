option(CudaFilters_BUILD_FUZZERS "Build the libFuzzer target; needs Clang" OFF)

if(NOT CudaFilters_BUILD_FUZZERS)
  # Never built. It tells clang-tidy how to compile the source.
  add_library(cudafilters_fuzz_sources OBJECT EXCLUDE_FROM_ALL fuzzer.cpp)
  target_link_libraries(cudafilters_fuzz_sources PRIVATE CudaFiltersFiles CudaFiltersTestSupport)
  return()
endif()

find_package(ZLIB REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKHDF5 ITKIOImageBase ITKNIFTI)

# It compiles the parsers itself, with the sanitizers, and needs nothing else of ours.
set(parsers covariance_file dicom_length itk_io nifti_pixels point_columns point_slicer sets_file stored_voxels
  text_cells text_table transform_claims surfaces/damage surfaces/obj_file surfaces/ply_file point_elastix
  ../core/formats/field_kinds ../core/formats/transform_claims ../core/image/geometry ../core/resampling/transform_chain)
list(TRANSFORM parsers REPLACE ".+" "${CudaFilters_MODULE_DIR}/io/\\0.cpp")
add_executable(fuzzer fuzzer.cpp ${parsers})
cudafilters_configure_target(fuzzer)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE ${sanitizers} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
target_link_options(fuzzer PRIVATE ${sanitizers})
target_include_directories(fuzzer PRIVATE "${CudaFilters_MODULE_DIR}" "${PROJECT_SOURCE_DIR}")
target_include_directories(fuzzer SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(fuzzer PRIVATE ${ITK_LIBRARIES} nlohmann_json::nlohmann_json ZLIB::ZLIB)
