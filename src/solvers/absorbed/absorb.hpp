#pragma once

#include "system/rows.hpp"

namespace ridgeback::engine {

/// Whether leave-one-out is much quicker with the longest category eliminated than on a spectrum.
bool absorbs(const Rows& rows, const Options& options);

/// Ridge at the options' penalty, or tuned by exact leave-one-out. If given, `held_out` receives
/// each row's leave-one-out prediction. Absent unless absorbs(), and where the other terms are too
/// nearly dependent.
std::optional<Fit> fit_absorbed(const Rows& rows, const Options& options,
                                MatrixXd* held_out = nullptr);

}  // namespace ridgeback::engine
