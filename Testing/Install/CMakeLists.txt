# Never built. It tells clang-tidy how to compile the source.
add_library(cudafilters_install_sources OBJECT EXCLUDE_FROM_ALL register_pair.cpp)
target_link_libraries(cudafilters_install_sources PRIVATE CudaFilters)

add_test(NAME Install.CommandAndOutsideProject COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" build "${CMAKE_BINARY_DIR}"
  -G "${CMAKE_GENERATOR}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}")
set_tests_properties(Install.CommandAndOutsideProject PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
