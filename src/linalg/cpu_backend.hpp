#pragma once

#include "linalg/backend.hpp"

namespace ridgeback::linalg {

std::shared_ptr<const Backend> make_cpu_backend(int threads, const Execution& execution);

}  // namespace ridgeback::linalg
