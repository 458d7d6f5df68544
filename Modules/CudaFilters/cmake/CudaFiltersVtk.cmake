# Finds the parts of VTK that we use, if it is there. Include this last: VTK's search for its own zlib, TIFF and the
# like would otherwise decide which of them everything else gets.
find_package(VTK 9.1 QUIET COMPONENTS CommonDataModel CommonTransforms FiltersCore FiltersGeneral FiltersGeometry
  FiltersSources IOGeometry IOLegacy IOPLY IOXML)
