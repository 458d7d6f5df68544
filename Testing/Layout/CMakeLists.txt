set(run "${CMAKE_COMMAND}" "-DMODULE=${CudaFilters_MODULE_DIR}" -P)
add_test(NAME Layout.CoreHasNoCycle COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/no_cycle.cmake")
add_test(NAME Layout.FewFilesNameAMetric COMMAND ${run} "${CMAKE_CURRENT_SOURCE_DIR}/named_metrics.cmake")
