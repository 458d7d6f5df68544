# The extension module of the Python package. pip runs this file through pyproject.toml.
cmake_minimum_required(VERSION 3.22)
project(CudaFiltersPython VERSION ${SKBUILD_PROJECT_VERSION} LANGUAGES C CXX)

set(CudaFilters_CORE_ARCHIVE "" CACHE FILEPATH
  "A libCudaFiltersCore.a of these sources, to link in place of compiling core. Set CudaFilters_USE_CUDA to match it")

get_filename_component(CudaFilters_MODULE_DIR ../../Modules/CudaFilters ABSOLUTE)
list(APPEND CMAKE_MODULE_PATH "${CudaFilters_MODULE_DIR}/cmake" "${CMAKE_CURRENT_SOURCE_DIR}/cmake")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
include(CudaFiltersCompilers)

if(CudaFilters_CORE_ARCHIVE)
  find_package(Threads REQUIRED)
  add_library(CudaFiltersCore STATIC IMPORTED)
  set_target_properties(CudaFiltersCore PROPERTIES IMPORTED_LOCATION "${CudaFilters_CORE_ARCHIVE}")
  target_include_directories(CudaFiltersCore INTERFACE "${CudaFilters_MODULE_DIR}")
  target_compile_definitions(CudaFiltersCore
    INTERFACE "CUDAFILTERS_WITH_CUDA=$<IF:$<BOOL:${CudaFilters_USE_CUDA}>,true,false>")
  target_link_libraries(CudaFiltersCore INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
else()
  add_subdirectory("${CudaFilters_MODULE_DIR}/core" Modules/CudaFilters/core EXCLUDE_FROM_ALL)
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
# The stable ABI takes effect only with the setting wheel.py-api, which the release gives.
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
cudafilters_configure_target(_core)
cudafilters_compile_together(_core)
target_link_libraries(_core PRIVATE CudaFiltersCore)
if(CudaFilters_USE_CUDA)
  target_link_libraries(_core PRIVATE CUDA::cudart_static)
  # Where the extras cuda12 and cuda13 put the libraries that are loaded on first use.
  set(extras cu${CUDAToolkit_VERSION_MAJOR})
  if(CUDAToolkit_VERSION_MAJOR EQUAL 12)
    set(extras cufft cublas cusolver)
  endif()
  list(TRANSFORM extras REPLACE ".+" "$ORIGIN/../nvidia/\\0/lib")
  set_target_properties(_core PROPERTIES INSTALL_RPATH "${extras}")
endif()
# One process may also load ITK's wrapping of this library, and other copies of the CUDA runtime.
target_link_options(_core PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>")
install(TARGETS _core LIBRARY DESTINATION cudafilters)
