# A Slicer extension of the modules in a release archive. They bring their own ITK, so nothing is compiled against Slicer's.
cmake_minimum_required(VERSION 3.22)
project(CudaFilters)

set(CudaFilters_ARCHIVE "" CACHE FILEPATH "The archive that './dev release' writes")
if(NOT EXISTS "${CudaFilters_ARCHIVE}")
  message(FATAL_ERROR "The extension is made of a release archive; set CudaFilters_ARCHIVE to that file.")
endif()

set(EXTENSION_HOMEPAGE "" CACHE STRING "The address of the manual")
set(EXTENSION_ICONURL "" CACHE STRING "The address of an icon of 128 by 128 pixels")
set(EXTENSION_SCREENSHOTURLS "" CACHE STRING "The addresses of screenshots, with spaces between them")
set(EXTENSION_CATEGORY Registration)
set(EXTENSION_CONTRIBUTORS "The CudaFilters authors")
set(EXTENSION_DESCRIPTION "Registration, resampling and filters on NVIDIA GPUs, for Linux")
set(EXTENSION_DEPENDS NA)
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/../../LICENSE")
set(EXTENSION_README_FILE "${CMAKE_CURRENT_SOURCE_DIR}/../../README.md")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${CudaFilters_ARCHIVE}")
file(REMOVE_RECURSE "${CMAKE_BINARY_DIR}/archive")
file(ARCHIVE_EXTRACT INPUT "${CudaFilters_ARCHIVE}" DESTINATION "${CMAKE_BINARY_DIR}/archive"
  PATTERNS "*/lib/cudafilters-slicer/*")
file(GLOB modules "${CMAKE_BINARY_DIR}/archive/*/lib/cudafilters-slicer")
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/../../Testing/Install/check_licences"
  "${modules}/lib/third-party/Slicer.txt" "${modules}/lib")
install(DIRECTORY "${modules}/" DESTINATION "${Slicer_INSTALL_CLIMODULES_BIN_DIR}"
  USE_SOURCE_PERMISSIONS COMPONENT RuntimeLibraries)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
