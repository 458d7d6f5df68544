# Installs the Slicer modules as the manual says, and drives them through ctk-cli.
if(NOT TARGET cudafilters_slicer)
  return()
endif()

set(venv "${CMAKE_CURRENT_BINARY_DIR}/venv")
add_test(NAME Slicer.Environment COMMAND sh -c
  [[{ [ -x "$0/bin/pip" ] || python3 -m venv "$0"; } && "$0/bin/pip" install --quiet --no-compile -r "$1"]]
  "${venv}" "${CMAKE_CURRENT_SOURCE_DIR}/requirements.txt")
add_test(NAME Slicer.Modules COMMAND "${venv}/bin/python" -m pytest -q -rs -p no:cacheprovider
  "--basetemp=${CMAKE_CURRENT_BINARY_DIR}/scratch" "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(Slicer.Environment PROPERTIES FIXTURES_SETUP SlicerEnvironment)
set_tests_properties(Slicer.Modules PROPERTIES FIXTURES_REQUIRED SlicerEnvironment ENVIRONMENT
  "CUDAFILTERS_BUILD_DIR=${CMAKE_BINARY_DIR};CUDAFILTERS_COMMAND=$<TARGET_FILE:cudafilters>")
