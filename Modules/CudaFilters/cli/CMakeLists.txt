find_package(CLI11 2.1 REQUIRED)
find_package(Threads REQUIRED)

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
cudafilters_compile_together(CudaFiltersCommands cudafilters)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(slicer)
endif()
