cmake_minimum_required(VERSION 3.22)
project(RegisterPair LANGUAGES C CXX)

include(FetchContent)
FetchContent_Declare(CudaFilters GIT_REPOSITORY "${CUDAFILTERS_URL}" GIT_TAG "${CUDAFILTERS_TAG}")
FetchContent_MakeAvailable(CudaFilters)
find_package(ITK REQUIRED COMPONENTS ITKIONIFTI)
include(${ITK_USE_FILE})

add_executable(register_pair ../register_pair.cpp)
target_link_libraries(register_pair PRIVATE CudaFilters::CudaFilters ${ITK_LIBRARIES})
