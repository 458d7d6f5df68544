# The plug-in that ITK loads from ITK_AUTOLOAD_PATH. Its loader needs no ITK. Its drop-ins have no library path of their
# own, so that they get the program's ITK and never the command's.
get_target_property(itk_kind ITKCommon TYPE)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT itk_kind STREQUAL SHARED_LIBRARY OR ITK_VERSION VERSION_LESS 5.4)
  message(STATUS "CudaFilters: building without the plug-in, which needs Linux and a shared ITK 5.4")
  return()
endif()
find_package(ZLIB REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKHDF5 ITKImageIntensity ITKIONIFTI ITKIOTransformHDF5)

add_library(cudafilters_drop_ins MODULE ants_types.cxx drop_ins.cxx zlib_codec.cpp
  ../io/hdf5_chunks.cpp ../io/parallel_gzip.cpp)
target_include_directories(cudafilters_drop_ins SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(cudafilters_drop_ins PRIVATE CudaFilters ITKIONIFTI ITKIOTransformHDF5 ZLIB::ZLIB)
target_compile_options(cudafilters_drop_ins PRIVATE "${CudaFilters_QUICK_TO_COMPILE}")
# With every other symbol local, the dynamic loader has few to look up, and none meets a program's copy of CudaFilters.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: cudafilters_switch_over; local: *; };\n")
target_link_options(cudafilters_drop_ins PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map,--as-needed")
# ITK would open any file that ends in .so.
set_target_properties(cudafilters_drop_ins PROPERTIES PREFIX "" SUFFIX .module)

add_library(cudafilters_plugin MODULE loader.cpp)
target_include_directories(cudafilters_plugin PRIVATE "${CudaFilters_MODULE_DIR}")
target_link_libraries(cudafilters_plugin PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(cudafilters_plugin PRIVATE
  "CUDAFILTERS_ITK_LIBRARY=\"$<TARGET_SONAME_FILE_NAME:ITKCommon>\""
  "CUDAFILTERS_ITK_VERSION=\"${ITK_VERSION_MAJOR}.${ITK_VERSION_MINOR}.${ITK_VERSION_PATCH}\""
  "CUDAFILTERS_DROP_INS=\"$<TARGET_FILE_NAME:cudafilters_drop_ins>\"")
add_dependencies(cudafilters_plugin cudafilters_drop_ins)

# The command looks here, from its own folder, both as built and as installed.
set(folder ../lib/cudafilters/plugin)
get_target_property(command_folder cudafilters RUNTIME_OUTPUT_DIRECTORY)
if(NOT command_folder)
  get_target_property(command_folder cudafilters BINARY_DIR)
endif()
include(GNUInstallDirs)
foreach(part IN ITEMS cudafilters_plugin cudafilters_drop_ins)
  cudafilters_configure_target(${part})
  set_target_properties(${part} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${command_folder}/${folder}" SKIP_BUILD_RPATH ON)
  if(CudaFilters_INSTALL)
    install(TARGETS ${part} DESTINATION "${CMAKE_INSTALL_BINDIR}/${folder}" COMPONENT Runtime)
  endif()
endforeach()
