# Writes missing.txt, the packages that CMake cannot find, for ./dev to install.
cmake_minimum_required(VERSION 3.22)
project(CudaFiltersProbe LANGUAGES C CXX)

find_package(ITK 5.2 QUIET COMPONENTS ITKCommon)
find_package(CLI11 2.1 QUIET)
find_package(nlohmann_json 3.9 QUIET)
find_package(Eigen3 QUIET)
find_package(GTest 1.11 QUIET CONFIG)
find_package(TIFF QUIET)
find_package(ZLIB QUIET)
include(../CudaFiltersVtk.cmake)

file(WRITE "${CMAKE_BINARY_DIR}/missing.txt" "")
foreach(package IN ITEMS ITK CLI11 nlohmann_json Eigen3 GTest TIFF ZLIB VTK)
  if(NOT ${package}_FOUND)
    file(APPEND "${CMAKE_BINARY_DIR}/missing.txt" "${package}\n")
  endif()
endforeach()
