# One program serves every module. A module is its description, and a copy of the launcher under its name.
find_package(ITK REQUIRED COMPONENTS
  ITKBinaryMathematicalMorphology ITKConnectedComponents ITKIOXML ITKRegionGrowing ITKThresholding)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cudafilters_slicer ${sources})
cudafilters_configure_target(cudafilters_slicer)
target_include_directories(cudafilters_slicer SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(cudafilters_slicer PRIVATE CudaFiltersCommands CLI11::CLI11 ${ITK_LIBRARIES})
target_compile_options(cudafilters_slicer PRIVATE "${CudaFilters_QUICK_TO_COMPILE}")
set_source_files_properties(foreground.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
cudafilters_compile_together(cudafilters_slicer)

# Slicer exchanges a node in the first format of each list.
set(transform_files .h5,.hdf5,.tfm,.txt,.mat)
set(model_files .vtk,.vtp,.ply,.stl,.obj)
set(landmark_files .json,.fcsv,.csv,.tsv,.txt)  # Many of its versions cannot load an output from .fcsv.
foreach(part IN ITEMS about backend output_type verdict point_result evidence alignment brainsfit)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS descriptions/parts/${part}.xml)
  file(READ descriptions/parts/${part}.xml text)
  string(REGEX REPLACE "\n$" "" text "${text}")
  string(CONFIGURE "${text}" ${part} @ONLY)
endforeach()

set(folder lib/cudafilters-slicer)
file(GLOB descriptions CONFIGURE_DEPENDS descriptions/*.xml)
foreach(description IN LISTS descriptions)
  cmake_path(GET description STEM module)
  configure_file("${description}" ${module}.xml @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${module}.xml" DESTINATION ${folder} COMPONENT Slicer)
  install(PROGRAMS launcher.sh RENAME ${module} DESTINATION ${folder} COMPONENT Slicer)
endforeach()

# Slicer takes every executable without a dot in its name for a module, but does not look into subfolders.
install(TARGETS cudafilters_slicer DESTINATION ${folder}/lib COMPONENT Slicer)
set(surfaces "$<$<TARGET_EXISTS:cudafilters_surfaces>:$<TARGET_FILE:cudafilters_surfaces>>")
install(CODE "
  set(surfaces \"${surfaces}\")
  if(surfaces)
    file(INSTALL \"\${surfaces}\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${folder}/lib\")
    file(RPATH_REMOVE FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/lib/libcudafilters_surfaces.so\")
  endif()
  include(\"${CudaFilters_MODULE_DIR}/cmake/CudaFiltersBundle.cmake\")
  cudafilters_bundle_libraries(${folder}/lib \"$<TARGET_FILE:cudafilters_slicer>\" \${surfaces})" COMPONENT Slicer)

include(CudaFiltersLicences)
cudafilters_compiled_into_programs(compiled_in)
cudafilters_install_licences(${folder}/lib/third-party Slicer "${compiled_in}" ON)
install(FILES "${CudaFilters_SOURCE_DIR}/LICENSE" DESTINATION ${folder}/lib COMPONENT Slicer)
