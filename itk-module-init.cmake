# ITK includes this file in its top scope. A language has to be enabled there for ITK's other folders to link its code.
set(CudaFilters_IN_ITK_TREE ON)
include("${CMAKE_CURRENT_LIST_DIR}/Modules/CudaFilters/cmake/CudaFiltersCompilers.cmake")
if(CudaFilters_BUILD_TESTS)
  enable_testing()
endif()
