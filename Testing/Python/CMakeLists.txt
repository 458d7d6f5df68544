# The package is tested as its users get it: installed by pip, in a new virtual environment outside the checkout.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "CudaFilters: no Python 3.10 or later, so the Python package will not be tested")
  return()
endif()

string(MD5 tag "${CMAKE_BINARY_DIR}")
string(SUBSTRING ${tag} 0 12 tag)
set(scratch "/tmp/cudafilters-python-${tag}")
if(DEFINED ENV{TMPDIR})
  set(scratch "$ENV{TMPDIR}/cudafilters-python-${tag}")
endif()

add_test(NAME python.install_wheel
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install.sh" wheel "${Python3_EXECUTABLE}" "${scratch}/wheel"
    "--config-settings=cmake.define.CudaFilters_CORE_ARCHIVE=$<TARGET_FILE:CudaFiltersCore>"
    "--config-settings=cmake.define.CudaFilters_USE_CUDA=${CudaFilters_USE_CUDA}"
    "--config-settings=cmake.define.CudaFilters_WARNINGS_AS_ERRORS=${CudaFilters_WARNINGS_AS_ERRORS}"
    "--config-settings=cmake.define.CMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}")
set_tests_properties(python.install_wheel PROPERTIES FIXTURES_SETUP python_wheel TIMEOUT 1200)
add_test(NAME python.clean_up COMMAND "${CMAKE_COMMAND}" -E rm -rf "${scratch}")
set_tests_properties(python.clean_up PROPERTIES FIXTURES_CLEANUP python_wheel)

# The tests start dozens of interpreters, each of which would otherwise compile Dask or ITK again.
set(keep_bytecode PYTHONDONTWRITEBYTECODE= "PYTHONPYCACHEPREFIX=${scratch}/bytecode")

# A test whose every case is skipped shows as skipped, so cases that need different things are in different tests.
function(cudafilters_add_pytest name cases markers)
  add_test(NAME python.${name}
    COMMAND "${scratch}/wheel/bin/python" -m pytest "${CMAKE_CURRENT_SOURCE_DIR}/${cases}" -m "${markers}")
  set_tests_properties(python.${name} PROPERTIES
    FIXTURES_REQUIRED python_wheel
    ENVIRONMENT "CUDAFILTERS_COMMAND=$<TARGET_FILE:cudafilters>;${keep_bytecode}"
    SKIP_REGULAR_EXPRESSION "= [0-9]+ skipped(, [0-9]+ (deselected|warnings?))* in "
    TIMEOUT 900)
endfunction()

file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
list(REMOVE_ITEM files test_device.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE "^test_|\\.py$" "" name ${file})
  cudafilters_add_pytest(${name} ${file} "not gpu and not torch and not data")
endforeach()
cudafilters_add_pytest(data "" "data and not gpu")
cudafilters_add_pytest(torch "" "torch and not gpu")
cudafilters_add_pytest(gpu "" gpu)
