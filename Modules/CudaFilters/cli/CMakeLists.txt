find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKImageIO ITKTransformIO ITKGDCM ITKHDF5 ITKNIFTI ITKTransform)
include(${ITK_USE_FILE})

# Reading and writing, which the tests and benchmarks use too.
file(GLOB sources CONFIGURE_DEPENDS files/*.cpp)
add_library(CudaFiltersFiles STATIC ${sources})
cudafilters_configure_target(CudaFiltersFiles)
target_include_directories(CudaFiltersFiles SYSTEM PUBLIC ${ITK_INCLUDE_DIRS})
target_link_libraries(CudaFiltersFiles PUBLIC CudaFiltersBase ${ITK_LIBRARIES} TIFF::TIFF ZLIB::ZLIB
  PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cudafilters ${sources})
cudafilters_configure_target(cudafilters)
file(GLOB parsers *arguments.cpp)
set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS "${CudaFilters_QUICK_TO_COMPILE}")
target_link_libraries(cudafilters PRIVATE CudaFiltersFiles CLI11::CLI11 Threads::Threads)
