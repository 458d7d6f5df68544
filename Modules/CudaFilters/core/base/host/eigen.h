#pragma once

// A program that links core may use another version of Eigen, as ITK does, and the linker would mix their templates.
#define Eigen CudaFiltersEigen
#define EIGEN_DONT_PARALLELIZE

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
