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

# The commands without their options, which the Slicer modules use too.
file(GLOB parsers CONFIGURE_DEPENDS *arguments.cpp)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${parsers} "${CMAKE_CURRENT_SOURCE_DIR}/main.cpp")
add_library(CudaFiltersCommands STATIC ${sources})
cudafilters_configure_target(CudaFiltersCommands)
target_link_libraries(CudaFiltersCommands PUBLIC CudaFiltersFiles Threads::Threads)

add_executable(cudafilters main.cpp ${parsers})
cudafilters_configure_target(cudafilters)
target_compile_options(cudafilters PRIVATE "${CudaFilters_QUICK_TO_COMPILE}")
target_link_libraries(cudafilters PRIVATE CudaFiltersCommands CLI11::CLI11)
cudafilters_compile_together(CudaFiltersFiles CudaFiltersCommands cudafilters)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(slicer)
endif()
