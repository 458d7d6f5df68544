# Runs after each project() of the wheel's tree. None of the work is done in our copy of ITK's libraries, so they are
# optimised lightly.
if(PROJECT_NAME STREQUAL "ITK")
  add_compile_options(-O1)
elseif(PROJECT_NAME STREQUAL "CudaFilters")
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
endif()
