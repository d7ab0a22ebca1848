#pragma once

// A kernel's sections k(·, cⱼ) as terms, for dense and for sparse centres cⱼ.

#include "terms/maps/basis.hpp"

namespace ridgeback::features {

/// From this many features on, squared distances are quicker by a matrix product.
constexpr Index many_features = 12;

// These throw InvalidInput for a group that is no sound kernel.
Kernel::Kind kind_of(const TermGroup& group);
/// What turns a distance or an inner product into the kernel.
linalg::Pointwise function_of(const TermGroup& group);

/// Whether exp(−gamma·distance) shows the rounding of a distance that was left by a difference of
/// terms of the given size.
inline bool cancels(double distance, double size, double gamma) {
  return gamma * size > 4 && !(16 * distance >= size);
}

/// k(cᵢ, cⱼ), on the processor.
Array kernel_among_centres(const TermGroup& group, const Backend& backend);
Array kernel_among_sparse_centres(const TermGroup& group, const Backend& backend);

/// Makes the rows of x, times the scales, the group's centres.
void set_sparse_centres(TermGroup& group, const data::Compressed& x, const VectorXd& scales);
inline bool has_sparse_centres(const TermGroup& group) { return group.numbers.contains("starts"); }

}  // namespace ridgeback::features
