#pragma once

#include <cstdint>

// Cholesky's method on the host: A = L Lᵀ, for a symmetric and positive definite A. Matrices are dense, column by
// column, and only the lower triangle of A and of L counts.

namespace cudafilters::cholesky {

/// Replaces A with L, and returns `size`. If a pivot is not positive it returns that one's index, and only the rows and
/// columns before it are factorised.
int Factorize(double* matrix, int size);

/// Replaces each of `count` columns x with L⁻¹ x.
void SolveLower(const double* factor, int size, double* columns, std::int64_t count);

/// Replaces each of `count` columns x with A⁻¹ x.
void Solve(const double* factor, int size, double* columns, std::int64_t count);

/// Replaces x with A⁻¹ x by A = Pᵀ L D Lᵀ P, which also serves where rounding has left a pivot below zero.
void SolveNearlyDefinite(const double* matrix, int size, double* x);

}  // namespace cudafilters::cholesky
