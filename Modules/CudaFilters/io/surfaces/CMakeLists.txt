# VTK is slow to load, so it stays in a module that lies beside the programs and is opened only for a surface file.
add_library(cudafilters_surfaces MODULE surfaces.cpp damage.cpp obj_file.cpp ply_file.cpp ../text_cells.cpp
  ../../core/formats/text.cpp)
cudafilters_configure_target(cudafilters_surfaces)
target_include_directories(cudafilters_surfaces PRIVATE "${CudaFilters_MODULE_DIR}")
target_link_libraries(cudafilters_surfaces PRIVATE
  VTK::FiltersCore VTK::FiltersGeometry VTK::IOGeometry VTK::IOLegacy VTK::IOPLY VTK::IOXML)
set_target_properties(cudafilters_surfaces PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(cudafilters cudafilters_surfaces)
