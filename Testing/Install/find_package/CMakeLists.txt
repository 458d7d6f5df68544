cmake_minimum_required(VERSION 3.22)
project(RegisterPair LANGUAGES C CXX)

find_package(CudaFilters 0.1 REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKIONIFTI)
include(${ITK_USE_FILE})

add_executable(register_pair ../register_pair.cpp)
target_link_libraries(register_pair PRIVATE CudaFilters::CudaFilters ${ITK_LIBRARIES})
