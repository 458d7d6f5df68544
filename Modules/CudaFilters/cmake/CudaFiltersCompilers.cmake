# Finds the CUDA compiler, if there is one, and sets the flags that all of our targets share.

include(CheckLanguage)
if(NOT DEFINED CudaFilters_USE_CUDA)
  check_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER)
  set(cuda_found ON)
else()
  set(cuda_found OFF)
endif()
option(CudaFilters_USE_CUDA "Build the CUDA back end" ${cuda_found})

if(CudaFilters_USE_CUDA)
  # Machine code for Hopper, and PTX that the driver compiles, once, for any other card from Turing on.
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90-real" CACHE STRING "The GPUs to compile for")
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
else()
  message(STATUS "CudaFilters: building the host back end only")
endif()

# For code that takes far longer to compile than to run.
set(CudaFilters_QUICK_TO_COMPILE "$<$<AND:$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>,$<NOT:$<CONFIG:Debug>>>:-O1>")

# Most of a source's time goes into its headers, so each of these targets compiles several sources as one. Their
# file-local names then have to differ.
option(CudaFilters_UNITY_BUILD "Compile related sources together, which makes a whole build much quicker" ON)
function(cudafilters_compile_together)
  set_target_properties(${ARGN} PROPERTIES UNITY_BUILD ${CudaFilters_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 10)
  # GCC takes a source that is included for a header.
  set_property(TARGET ${ARGN} APPEND PROPERTY COMPILE_OPTIONS $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()

# They are more than half of the kernels' size in a package.
option(CudaFilters_LINE_INFO "Keep the kernels' line numbers, for profilers and compute-sanitizer" ON)

function(cudafilters_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CUDA_STANDARD 17
    CUDA_RUNTIME_LIBRARY None)
  set(gnu_like "$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>")
  target_compile_options(${target} PRIVATE
    "$<${gnu_like}:-Wall;-Wextra;-Wshadow>"
    "$<$<COMPILE_LANG_AND_ID:CXX,Clang,AppleClang>:-Wno-bitwise-instead-of-logical>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>"
    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${CudaFilters_LINE_INFO}>>:-lineinfo>")
  if(CudaFilters_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE
      "$<${gnu_like}:-Werror>"
      "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Wall,-Wextra,-Werror>")
  endif()
endfunction()
