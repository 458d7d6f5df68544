# The build requirement cmeel-eigen keeps its headers in a prefix of its own, under site-packages.
find_path(Eigen3_INCLUDE_DIR Eigen/Core PATH_SUFFIXES cmeel.prefix/include/eigen3 eigen3 REQUIRED)
add_library(Eigen3::Eigen INTERFACE IMPORTED)
target_include_directories(Eigen3::Eigen INTERFACE "${Eigen3_INCLUDE_DIR}")
set(Eigen3_FOUND TRUE)
