# Installs the ITK and VTK classes' headers, and below them core's.
function(cudafilters_install_headers destination)
  install(DIRECTORY "${CudaFilters_MODULE_DIR}/include/" "${CudaFilters_MODULE_DIR}/core"
    DESTINATION "${destination}" COMPONENT Development
    FILES_MATCHING PATTERN "*.h" PATTERN "*.hxx" PATTERN cuda EXCLUDE)
endfunction()
