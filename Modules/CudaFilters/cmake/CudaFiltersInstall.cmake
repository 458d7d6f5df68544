# What cmake --install and CPack write: the command as the component Runtime, and the libraries as Development.

include(CMakeDependentOption)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(CudaFiltersHeaders)
include(CudaFiltersLicences)

cmake_dependent_option(CudaFilters_BUNDLE_LIBRARIES "Install the shared libraries that the command loads" ON
  "CMAKE_SYSTEM_NAME STREQUAL Linux" OFF)

set(private_libraries "${CMAKE_INSTALL_LIBDIR}/cudafilters")
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/CudaFilters")

install(FILES LICENSE README.md TYPE DOC COMPONENT Runtime)
install(DIRECTORY Documentation TYPE DOC COMPONENT Runtime PATTERN "*.py" EXCLUDE)

# The command comes first, because of two libraries with one name it is the command's that gets loaded.
foreach(program IN ITEMS cudafilters cudafilters_surfaces)
  if(NOT TARGET ${program})
    continue()
  endif()
  install(TARGETS ${program} DESTINATION "${CMAKE_INSTALL_BINDIR}" COMPONENT Runtime)
  if(CudaFilters_BUNDLE_LIBRARIES)
    file(RELATIVE_PATH way "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/cudafilters")
    set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/${way}")
    # Unlike a RUNPATH, an RPATH also serves the libraries' own libraries.
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
    string(APPEND bundled " \"$<TARGET_FILE:${program}>\"")
  else()
    set_target_properties(${program} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endforeach()
if(bundled)
  install(CODE "include(\"${CMAKE_CURRENT_LIST_DIR}/CudaFiltersBundle.cmake\")
    cudafilters_bundle_libraries(\"${private_libraries}\" ${bundled})" COMPONENT Runtime)
endif()

set(licences "${CMAKE_INSTALL_DOCDIR}/third-party")
if(TARGET cudafilters)
  cudafilters_compiled_into_programs(compiled_in)
  cudafilters_install_licences("${licences}" Runtime "${compiled_in}" "${bundled}")
endif()
cudafilters_compiled_in(compiled_in Eigen3 ITK nlohmann_json)
cudafilters_install_licences("${licences}" Development "${compiled_in}" OFF)

set_target_properties(CudaFiltersCore PROPERTIES EXPORT_NAME Core)
set_target_properties(CudaFiltersBase PROPERTIES EXPORT_NAME Base)
set(libraries CudaFiltersCore CudaFiltersBase CudaFilters)
if(TARGET CudaFiltersVTK)
  set_target_properties(CudaFiltersVTK PROPERTIES EXPORT_NAME VTK)
  list(APPEND libraries CudaFiltersVTK)
endif()
install(TARGETS ${libraries} EXPORT CudaFiltersPackage
  ARCHIVE COMPONENT Development
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/CudaFilters")
install(EXPORT CudaFiltersPackage FILE CudaFiltersTargets.cmake NAMESPACE CudaFilters::
  DESTINATION "${package_folder}" COMPONENT Development)
cudafilters_install_headers("${CMAKE_INSTALL_INCLUDEDIR}/CudaFilters")

# With CUDA's runtime beside core, a program needs no toolkit to link it.
if(CudaFilters_USE_CUDA)
  file(REAL_PATH "${CUDA_cudart_static_LIBRARY}" cuda_runtime)
  get_filename_component(cuda_runtime_name "${cuda_runtime}" NAME)
  install(FILES "${cuda_runtime}" DESTINATION "${private_libraries}" COMPONENT Development)
endif()

set(package_files "${CMAKE_CURRENT_BINARY_DIR}/package/CudaFiltersConfig")
configure_package_config_file("${CMAKE_CURRENT_LIST_DIR}/CudaFiltersConfig.cmake.in" "${package_files}.cmake"
  INSTALL_DESTINATION "${package_folder}" PATH_VARS private_libraries NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file("${package_files}Version.cmake" COMPATIBILITY SameMajorVersion)
install(FILES "${package_files}.cmake" "${package_files}Version.cmake"
  DESTINATION "${package_folder}" COMPONENT Development)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "CudaFilters-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_STRIP_FILES ON)
  foreach(component IN ITEMS Runtime Development Slicer)
    list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${CMAKE_BINARY_DIR}" CudaFilters ${component} /)
  endforeach()
  include(CPack)
endif()
