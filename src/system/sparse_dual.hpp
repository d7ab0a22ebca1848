#pragma once

// Sparse terms read by their entries, where a dense block would be mostly zeros: their moments,
// and the products of the dual form, A = D(X − 1cᵀ)ᵀρ, with the centres c subtracted late.

#include "data/compressed.hpp"
#include "system/system.hpp"

namespace ridgeback::engine {

/// The moments of the rows' terms, which `matrix` holds in the given format.
Columns measure_sparse(const Rows& rows, const data::Compressed& matrix, SparseView::Format format,
                       bool centred);

/// The lower triangle of AᵀA. Empty if the terms are too dense, or centring late would cost digits.
Array sparse_gram_of_rows(const System& system);

/// A·z in double, or empty likewise.
Array sparse_terms_from_rows(const System& system, const MatrixView& z);

}  // namespace ridgeback::engine
