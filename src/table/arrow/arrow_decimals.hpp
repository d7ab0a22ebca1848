#pragma once

#include <string>

namespace ridgeback::table {

/// All the digits of a two's complement integer of up to 32 bytes, times 10^-scale.
[[nodiscard]] std::string decimal_text(const void* integer, int bytes, int scale);
/// The nearest double. `power` is 10^scale if that is exact, and otherwise 0.
[[nodiscard]] double decimal_value(const void* integer, int bytes, int scale, double power);

}  // namespace ridgeback::table
