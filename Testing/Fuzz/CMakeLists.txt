option(CudaFilters_BUILD_FUZZERS "Build the libFuzzer targets; needs Clang" OFF)

if(NOT CudaFilters_BUILD_FUZZERS)
  # Never built. It tells clang-tidy how to compile the sources.
  add_library(cudafilters_fuzz_sources OBJECT EXCLUDE_FROM_ALL header_fuzzer.cpp text_fuzzer.cpp)
  target_link_libraries(cudafilters_fuzz_sources PRIVATE CudaFiltersFiles CudaFiltersTestSupport)
  return()
endif()

find_package(ZLIB REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKHDF5 ITKIOImageBase ITKNIFTI)

# A target compiles its parsers itself, with the sanitizers, and needs nothing else of ours.
function(cudafilters_add_fuzzer name)
  list(TRANSFORM ARGN PREPEND "${CudaFilters_MODULE_DIR}/cli/files/")
  add_executable(${name} ${name}.cpp ${ARGN})
  cudafilters_configure_target(${name})
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(${name} PRIVATE ${sanitizers} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  target_link_options(${name} PRIVATE ${sanitizers})
  target_include_directories(${name} PRIVATE "${CudaFilters_MODULE_DIR}" "${PROJECT_SOURCE_DIR}")
  target_include_directories(${name} SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE ${ITK_LIBRARIES} nlohmann_json::nlohmann_json ZLIB::ZLIB)
endfunction()

cudafilters_add_fuzzer(text_fuzzer
  covariance_file.cpp itk_io.cpp point_columns.cpp point_slicer.cpp sets_file.cpp text_cells.cpp text_table.cpp)
cudafilters_add_fuzzer(header_fuzzer
  dicom_length.cpp itk_io.cpp nifti_pixels.cpp stored_voxels.cpp text_cells.cpp transform_claims.cpp)
