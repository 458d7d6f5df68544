# The package is tested as its users get it: installed by pip, in new virtual environments outside the checkout.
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
set(install "${CMAKE_CURRENT_SOURCE_DIR}/install.sh")

add_test(NAME python.install_wheel
  COMMAND "${install}" wheel "${Python3_EXECUTABLE}" "${scratch}/wheel"
    "--config-settings=cmake.define.CudaFilters_CORE_ARCHIVE=$<TARGET_FILE:CudaFiltersCore>"
    "--config-settings=cmake.define.CudaFilters_USE_CUDA=${CudaFilters_USE_CUDA}"
    "--config-settings=cmake.define.CudaFilters_WARNINGS_AS_ERRORS=${CudaFilters_WARNINGS_AS_ERRORS}"
    "--config-settings=cmake.define.CMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}")
set_tests_properties(python.install_wheel PROPERTIES FIXTURES_SETUP python_wheel TIMEOUT 1200)
add_test(NAME python.clean_up COMMAND "${CMAKE_COMMAND}" -E rm -rf "${scratch}")
set_tests_properties(python.clean_up PROPERTIES FIXTURES_CLEANUP "python_wheel;python_git")

# The tests start dozens of interpreters, each of which would otherwise compile Dask or ITK again.
set(keep_bytecode PYTHONDONTWRITEBYTECODE= "PYTHONPYCACHEPREFIX=${scratch}/bytecode")

# A test whose every case is skipped shows as skipped, so cases that need different things are in different tests.
function(cudafilters_add_pytest name environment cases markers)
  add_test(NAME python.${name}
    COMMAND "${scratch}/${environment}/bin/python" -m pytest "${CMAKE_CURRENT_SOURCE_DIR}/${cases}" -m "${markers}")
  set_tests_properties(python.${name} PROPERTIES
    FIXTURES_REQUIRED python_${environment}
    ENVIRONMENT "CUDAFILTERS_COMMAND=$<TARGET_FILE:cudafilters>;${keep_bytecode}"
    SKIP_REGULAR_EXPRESSION "= [0-9]+ skipped(, [0-9]+ (deselected|warnings?))* in "
    TIMEOUT 900)
endfunction()

file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
list(REMOVE_ITEM files test_device.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE "^test_|\\.py$" "" name ${file})
  cudafilters_add_pytest(${name} wheel ${file} "not gpu and not torch and not data")
endforeach()
cudafilters_add_pytest(data wheel "" "data and not gpu")
cudafilters_add_pytest(torch wheel "" "torch and not gpu")
cudafilters_add_pytest(gpu wheel "" gpu)

# This one compiles core itself. To keep that short it leaves out CUDA, and optimises little.
add_test(NAME python.install_from_git
  COMMAND "${install}" git "${Python3_EXECUTABLE}" "${scratch}/git"
    --config-settings=cmake.define.CudaFilters_USE_CUDA=OFF
    --config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE=-Og)
set_tests_properties(python.install_from_git PROPERTIES FIXTURES_SETUP python_git TIMEOUT 1800)
cudafilters_add_pytest(from_git git test_install.py "not data")
cudafilters_add_pytest(from_git_data git test_install.py data)
set_property(TEST python.from_git python.from_git_data APPEND PROPERTY ENVIRONMENT CUDAFILTERS_BACKEND=host)
