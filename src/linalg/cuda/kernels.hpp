#pragma once

// The card's element-wise kernels. All run on the default stream, and all sums have a fixed order.

#include "linalg/operations.hpp"

namespace ridgeback::linalg::cuda {

using Size = std::ptrdiff_t;

void transform(const Strided& source, const Transform& how, const Strided& target);
void gather(const Strided& source, const Size* rows, const Strided& target);
void shrink(const Strided& source, const double* numerators, const double* eigenvalues,
            const double* alphas, const Strided& target);
/// Sets *flagged to 1 if any entry was under the floor.
void inflate(const Strided& shares, const Inflation& how, int* flagged);
void distances(const Strided& a, const Strided& b, Distance kind, const Strided& target);
void apply(const Strided& values, const Pointwise& how);
void clear_upper_triangle(const Strided& matrix);
/// gram += sign · the sum of `count` dense matrices like it, on and below the diagonal.
void add_lower_triangles(const void* parts, Size count, double sign, const Strided& gram);
void transform_extended(const StridedPair& source, const Transform& how, const StridedPair& target);

/// A reduction splits each column into this many chunks, and needs 3 doubles for each.
Size chunks_for(Size rows, Size cols);
void moments(const Strided& source, const Moments& how, double* partials);
void score(const Scoring& block, double* partials);
void product_extended(const StridedPair& a, const StridedPair& b, const StridedPair& c);

}  // namespace ridgeback::linalg::cuda
