# Reading and writing, for the command, the Slicer modules, the tests and the benchmarks.
find_package(nlohmann_json 3.9 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Freetype REQUIRED)
include(CudaFiltersFont)
if(NOT CudaFilters_FONT)
  message(FATAL_ERROR "The command needs the font Open Sans; install it, or set CudaFilters_FONT to a TrueType file.")
endif()
find_package(ITK REQUIRED COMPONENTS ITKImageIO ITKTransformIO ITKHDF5 ITKJPEG ITKPNG ITKTransform)
include(${ITK_USE_FILE})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The font is compiled in, so that pictures look the same on every machine.
file(READ "${CudaFilters_FONT}" font HEX)
string(REGEX REPLACE ".." "\\\\x\\0" font "${font}")
configure_file(font.cpp.in font.cpp @ONLY)
add_library(CudaFiltersFiles STATIC ${sources} "${CMAKE_CURRENT_BINARY_DIR}/font.cpp")
cudafilters_configure_target(CudaFiltersFiles)
target_include_directories(CudaFiltersFiles SYSTEM PUBLIC ${ITK_INCLUDE_DIRS})
target_link_libraries(CudaFiltersFiles PUBLIC CudaFiltersBase ${ITK_LIBRARIES} ZLIB::ZLIB
  PRIVATE Freetype::Freetype nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
cudafilters_compile_together(CudaFiltersFiles)
