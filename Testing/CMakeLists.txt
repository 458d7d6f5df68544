find_package(GTest 1.11 REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

add_library(CudaFiltersTestSupport STATIC Support/insults.cpp Support/scenes.cpp Support/shell.cpp Support/warps.cpp)
cudafilters_configure_target(CudaFiltersTestSupport)
target_link_libraries(CudaFiltersTestSupport PUBLIC CudaFiltersPhantom nlohmann_json::nlohmann_json)

# './dev sanitize address' would run three times as long with these checks in the voxel loops, which they keep from being
# inlined. AddressSanitizer still finds any access through a null or stray pointer there.
if(CMAKE_CXX_FLAGS MATCHES "-DCUDAFILTERS_SANITIZED.* -fsanitize=address")
  set_property(TARGET CudaFiltersCore CudaFiltersPhantom CudaFiltersTestSupport APPEND PROPERTY COMPILE_OPTIONS
    -fno-sanitize=null,alignment,pointer-overflow,object-size,vptr,function "SHELL:-mllvm -inline-threshold=1500")
endif()

# One program from every source in a folder. They are compiled together, so each has a namespace of its own.
function(cudafilters_add_program name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  cudafilters_configure_target(${name})
  cudafilters_compile_together(${name})
  target_link_libraries(${name} PRIVATE CudaFiltersTestSupport ${ARGN})
endfunction()

function(cudafilters_add_tests name folder)
  cudafilters_add_program(${name} ${folder} GTest::gmock GTest::gtest_main ${ARGN})
  target_compile_options(${name} PRIVATE "${CudaFilters_QUICK_TO_COMPILE}")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

cudafilters_add_tests(cudafilters_core_tests Core)

# Fails to compile if two of core's headers define one name, which the linker would merge in silence.
file(GLOB includes CONFIGURE_DEPENDS "${CudaFilters_MODULE_DIR}/core/*/*.h")
list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"")
list(JOIN includes "\n" includes)
file(CONFIGURE OUTPUT every_core_header.cpp CONTENT "${includes}\n" @ONLY)
add_library(cudafilters_core_headers OBJECT "${CMAKE_CURRENT_BINARY_DIR}/every_core_header.cpp")
cudafilters_configure_target(cudafilters_core_headers)
target_link_libraries(cudafilters_core_headers PRIVATE CudaFiltersCore nlohmann_json::nlohmann_json)

# The stock classes that ours are compared with.
find_package(ITK REQUIRED COMPONENTS
  ITKConvolution ITKDisplacementField ITKFFT ITKImageGrid ITKMetricsv4 ITKSmoothing ITKStatistics)
if(ITK_VERSION VERSION_LESS 5.3)
  set(ITK_NO_IO_FACTORY_REGISTER_MANAGER ON)  # Or it includes a header that only the IO components generate.
endif()
include(${ITK_USE_FILE})
cudafilters_add_tests(cudafilters_itk_tests ITK CudaFilters ${ITK_LIBRARIES})

if(VTK_FOUND)
  cudafilters_add_tests(cudafilters_vtk_tests VTK CudaFiltersVTK)
endif()

if(CudaFilters_BUILD_CLI)
  cudafilters_add_tests(cudafilters_cli_tests CLI CudaFiltersFiles)
  target_compile_definitions(cudafilters_cli_tests PRIVATE "CUDAFILTERS_MANUAL=\"${CudaFilters_SOURCE_DIR}/Documentation\"")
  cudafilters_add_program(cudafilters_benchmarks Benchmarks CudaFiltersFiles ${ITK_LIBRARIES})
  if(CudaFilters_USE_CUDA)
    set(kernels Benchmarks/cub_histogram.cu Benchmarks/cuda_rates.cu)
    target_sources(cudafilters_benchmarks PRIVATE ${kernels})
    set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/Benchmarks" Benchmarks/*/*.py)
  foreach(script IN LISTS scripts)
    configure_file(Benchmarks/${script} "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${script}" COPYONLY)
  endforeach()
  add_dependencies(cudafilters_cli_tests cudafilters)
  add_dependencies(cudafilters_benchmarks cudafilters)
  add_subdirectory(Fuzz)
  add_subdirectory(Python)
  if(CudaFilters_INSTALL AND UNIX)
    add_subdirectory(Install)
  endif()
endif()

add_subdirectory(Layout)
add_subdirectory(Slicer)
add_subdirectory(Manual)
add_subdirectory(Pipelines)
