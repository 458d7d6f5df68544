# Finds ISA-L, whose packages hold no CMake files. Include it after finding zlib, beside which it usually lies.
find_path(CudaFilters_ISAL_INCLUDE_DIR isa-l/igzip_lib.h HINTS "${ZLIB_INCLUDE_DIR}")
find_library(CudaFilters_ISAL_LIBRARY isal HINTS "${CudaFilters_ISAL_INCLUDE_DIR}/../lib")
if(CudaFilters_ISAL_INCLUDE_DIR AND CudaFilters_ISAL_LIBRARY)
  set(ISAL_FOUND ON)
endif()
