# Finds the parts of VTK that we use, if it is there. Include this last: VTK's search for its own zlib, TIFF and the
# like would otherwise decide which of them everything else gets.
# Before 9.3.1, VTK cannot read most VTP files in a process that has loaded expat 2.6 or later, so it is second choice.
foreach(version IN ITEMS 9.3.1 9.1)
  if(NOT VTK_FOUND)
    find_package(VTK ${version} QUIET COMPONENTS CommonDataModel CommonTransforms FiltersCore FiltersGeneral
      FiltersGeometry FiltersSources IOGeometry IOLegacy IOPLY IOXML)
  endif()
endforeach()
