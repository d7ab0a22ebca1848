#include "table/arrow/arrow_decimals.hpp"

#include <algorithm>

#include "report/text.hpp"
#include "table/arrow/typed_cells.hpp"

namespace ridgeback::table {

std::string decimal_text(const void* integer, int bytes, int scale) {
  std::array<std::uint32_t, 8> limbs{};
  std::memcpy(limbs.data(), integer, bytes);
  int size = bytes / 4;
  const bool is_negative = limbs[size - 1] >> 31 != 0;
  for (int i = 0, carry = 1; is_negative && i < size; ++i) {
    limbs[i] = ~limbs[i] + carry;
    if (limbs[i] != 0) carry = 0;
  }
  std::string text;
  while (size > 0) {
    std::uint64_t rest = 0;
    for (int i = size - 1; i >= 0; --i) {
      rest = rest << 32 | limbs[i];
      limbs[i] = static_cast<std::uint32_t>(rest / 10);
      rest %= 10;
    }
    text += static_cast<char>('0' + rest);
    while (size > 0 && limbs[size - 1] == 0) --size;
  }
  if (scale > 0) {
    text.resize(std::max<std::size_t>(text.size(), scale + 1), '0');
    text.insert(scale, ".");
  }
  if (is_negative) text += '-';
  std::ranges::reverse(text);
  return scale < 0 ? report::join(text, "e", -scale) : text;
}

double decimal_value(const void* integer, int bytes, int scale, double power) {
  const std::int64_t low =
      bytes == 4 ? load<std::int32_t>(integer, 0) : load<std::int64_t>(integer, 0);
  bool is_exact = power > 0 && low > -(1LL << 53) && low < 1LL << 53;
  for (int i = 1; i < bytes / 8; ++i) is_exact &= load<std::int64_t>(integer, i) == low >> 63;
  if (is_exact) return static_cast<double>(low) / power;
  const std::string text = decimal_text(integer, bytes, scale);
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace ridgeback::table
