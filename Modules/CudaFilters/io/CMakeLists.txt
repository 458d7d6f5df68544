# Reading and writing, for the command, the Slicer modules, the tests and the benchmarks.
find_package(nlohmann_json 3.9 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKImageIO ITKTransformIO ITKHDF5 ITKTransform)
include(${ITK_USE_FILE})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(CudaFiltersFiles STATIC ${sources})
cudafilters_configure_target(CudaFiltersFiles)
target_include_directories(CudaFiltersFiles SYSTEM PUBLIC ${ITK_INCLUDE_DIRS})
target_link_libraries(CudaFiltersFiles PUBLIC CudaFiltersBase ${ITK_LIBRARIES} ZLIB::ZLIB
  PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
cudafilters_compile_together(CudaFiltersFiles)
