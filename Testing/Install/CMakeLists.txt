# Never built. It tells clang-tidy how to compile the source.
add_library(cudafilters_install_sources OBJECT EXCLUDE_FROM_ALL register_pair.cpp)
target_link_libraries(cudafilters_install_sources PRIVATE CudaFilters)
