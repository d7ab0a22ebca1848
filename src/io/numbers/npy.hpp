#pragma once

#include <memory>

#include "io/input.hpp"
#include "table/source.hpp"

namespace ridgeback::io {

/// The table in NumPy's npy format: a vector, a matrix or a vector of records.
[[nodiscard]] std::unique_ptr<table::Source> open_npy(Input& input);

}  // namespace ridgeback::io
