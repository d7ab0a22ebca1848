#pragma once

#include <memory>

#include "io/input.hpp"
#include "io/open.hpp"

namespace ridgeback::io {

/// Nothing of the input has been consumed or converted yet.
[[nodiscard]] std::unique_ptr<table::Source> open_delimited(std::unique_ptr<Input> input,
                                                            const OpenOptions& options);

}  // namespace ridgeback::io
