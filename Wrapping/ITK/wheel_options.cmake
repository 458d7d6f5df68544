# The first cache of the ITK tree that build_wheel configures.

foreach(name IN ITEMS Module_CudaFilters Module_ITKTBB ITK_WRAP_PYTHON ITK_LEGACY_SILENT ITK_USE_SYSTEM_SWIG
    ITK_USE_SYSTEM_CASTXML ITK_WRAP_unsigned_short ITK_WRAP_double)
  set(${name} ON CACHE BOOL "")
endforeach()
foreach(name IN ITEMS BUILD_TESTING BUILD_SHARED_LIBS ITK_BUILD_DEFAULT_MODULES ITKGroup_Core CudaFilters_USE_VTK
    ITK_USE_PYTHON_LIMITED_API ITK_WRAP_vector_float ITK_WRAP_covariant_vector_float ITK_WRAP_rgba_unsigned_char
    ITK_WRAP_complex_float)
  set(${name} OFF CACHE BOOL "")
endforeach()
set(ITK_WRAP_IMAGE_DIMS "2;3;4" CACHE STRING "")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
set(CMAKE_PROJECT_INCLUDE "${CMAKE_CURRENT_LIST_DIR}/quick_itk.cmake" CACHE FILEPATH "")
