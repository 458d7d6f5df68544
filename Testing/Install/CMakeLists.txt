# Never built. It tells clang-tidy how to compile the source.
add_library(cudafilters_install_sources OBJECT EXCLUDE_FROM_ALL register_pair.cpp)
target_link_libraries(cudafilters_install_sources PRIVATE CudaFilters)

add_test(NAME Install.Licences COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_SOURCE_DIR}/licences_test.cmake")
