#pragma once

// Values such as −999 and 9999-12-31, which programs write where they have none. A large positive
// 99999 is not among them, as it may stand for "this much or more".

#include "data/outliers.hpp"
#include "table/schema.hpp"

namespace ridgeback::table {

/// Whether a number, or a date as days, is written as such a code is.
[[nodiscard]] bool looks_like_code(double value, bool is_date);

/// Those at the ends of a column that also cannot be measurements, beside its other values.
[[nodiscard]] std::vector<double> missing_codes(const data::Extremes& values, Index count,
                                                bool are_dates);

/// Whether a new row's value is a code, though the training rows had none like it.
[[nodiscard]] bool is_new_code(double value, const Column& column);

}  // namespace ridgeback::table
