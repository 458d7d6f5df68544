# Defines the library CudaFilters, the ITK classes over core: as a module of an ITK source tree, as an external module
# of an ITK build tree, or with plain CMake against a packaged ITK, which ships no module support.

# ITK looks for include/ and src/ beside itk-module.cmake, so it has to be told where ours are.
set(CudaFilters_INCLUDE_DIRS "${CudaFilters_MODULE_DIR}/include" "${CudaFilters_MODULE_DIR}")
set(CudaFilters_LIBRARIES CudaFilters)

set(itk_modules ITKCommon ITKConvolution ITKDisplacementField ITKImageGrid ITKMesh ITKMetricsv4 ITKOptimizersv4
  ITKRegistrationMethodsv4 ITKSmoothing ITKStatistics ITKTransform)

if(CudaFilters_IN_ITK_TREE)
  include(CudaFiltersInItkTree)
else()
  find_package(ITK 5.2 REQUIRED COMPONENTS ${itk_modules})
  if(EXISTS "${ITK_CMAKE_DIR}/ITKModuleExternal.cmake")
    list(APPEND CMAKE_MODULE_PATH "${ITK_CMAKE_DIR}")
    include(ITKModuleExternal)
  endif()
endif()

# The factory's list of types takes minutes to compile, and the command has no use for it. So CudaFiltersBase holds
# everything else, and CudaFilters, which users link, adds the list.
file(GLOB factory_types CONFIGURE_DEPENDS "${CudaFilters_MODULE_DIR}/src/itkCudaFiltersFactoryTypes.cxx"
  "${CudaFilters_MODULE_DIR}/src/itkCudaFiltersFactoryRegistration*.cxx")
file(GLOB sources CONFIGURE_DEPENDS "${CudaFilters_MODULE_DIR}/src/*.cxx")
list(REMOVE_ITEM sources ${factory_types})
add_library(CudaFiltersBase STATIC ${sources})
add_library(CudaFilters::Base ALIAS CudaFiltersBase)
cudafilters_configure_target(CudaFiltersBase)
cudafilters_compile_together(CudaFiltersBase)
target_include_directories(CudaFiltersBase PUBLIC "$<BUILD_INTERFACE:${CudaFilters_MODULE_DIR}/include>")
target_include_directories(CudaFiltersBase SYSTEM PUBLIC "$<BUILD_INTERFACE:${ITK_INCLUDE_DIRS}>")
target_link_libraries(CudaFiltersBase PUBLIC CudaFiltersCore)
foreach(module IN LISTS itk_modules)
  target_link_libraries(CudaFiltersBase PUBLIC ${${module}_LIBRARIES})
endforeach()
# A packaged ITK may need the C++ runtime that lies beside it, when that is newer than the compiler's.
target_link_directories(CudaFiltersBase PUBLIC "$<BUILD_INTERFACE:${ITK_RUNTIME_LIBRARY_DIRS}>")

add_library(CudaFilters STATIC ${factory_types})
add_library(CudaFilters::CudaFilters ALIAS CudaFilters)
cudafilters_configure_target(CudaFilters)
target_link_libraries(CudaFilters PUBLIC CudaFiltersBase)
# The lists hold stock code, of which the linker prefers the program's own copy, so optimising them fully buys nothing.
target_compile_options(CudaFilters PRIVATE "${CudaFilters_QUICK_TO_COMPILE}")

if(COMMAND itk_module_target)
  itk_module_target(CudaFiltersCore)
  itk_module_target(CudaFiltersBase)
  itk_module_target(CudaFilters)
endif()
