# Makes us a module of the ITK source tree that is being configured.

string(APPEND CMAKE_CXX_FLAGS " ${ITK_REQUIRED_CXX_FLAGS}")
itk_module_config(ITK ${itk_modules})
set(ITK_DIR "${ITK_BINARY_DIR}/CMakeTmp")  # Where find_package(ITK) finds this tree, for the tests.
set(ITK_USE_FILE "${ITK_CMAKE_DIR}/UseITK.cmake")

# What a project that finds this ITK has to know before it can link core.
set(CudaFilters_EXPORT_CODE_BUILD "find_package(Threads REQUIRED)\n")
if(CudaFilters_USE_CUDA)
  string(APPEND CudaFilters_EXPORT_CODE_BUILD "find_package(CUDAToolkit ${CUDAToolkit_VERSION_MAJOR} REQUIRED)
if(NOT TARGET CudaFilters::CudaRuntime)
  add_library(CudaFilters::CudaRuntime ALIAS CUDA::cudart_static)
endif()\n")
endif()
set(CudaFilters_EXPORT_CODE_INSTALL "${CudaFilters_EXPORT_CODE_BUILD}")
string(APPEND CudaFilters_EXPORT_CODE_BUILD "find_package(nlohmann_json REQUIRED HINTS \"${nlohmann_json_DIR}\")\n")

itk_module_impl()
include(CudaFiltersHeaders)
cudafilters_install_headers("${ITK_INSTALL_INCLUDE_DIR}")

# ITK looks for wrapping/ in a module's source folder, where it could not lie beside Wrapping/ on every file system.
# From here on ITK takes our build folder for that, and finds links in it.
if(ITK_WRAPPING)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/Wrapping/ITK" "${CMAKE_CURRENT_BINARY_DIR}/wrapping" SYMBOLIC)
  file(CREATE_LINK "${CudaFilters_MODULE_DIR}/include" "${CMAKE_CURRENT_BINARY_DIR}/include" SYMBOLIC)
  set(CudaFilters_SOURCE_DIR "${CMAKE_CURRENT_BINARY_DIR}" PARENT_SCOPE)
endif()
