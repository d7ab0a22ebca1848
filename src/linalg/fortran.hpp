#pragma once

// Calls in Fortran's convention, to a library whose integers have either 32 or 64 bits.

#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <type_traits>
#include <vector>

#include "linalg/lapack.hpp"
#include "ridgeback/array.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::linalg::fortran {

/// The trailing ones are the lengths that Fortran expects for its character arguments.
template <class... Pointees>
void call_with_addresses(void* routine, const Pointees*... addresses) {
  using Length = std::size_t;
  using Routine = void (*)(std::conditional_t<true, const void*, Pointees>..., Length, Length,
                           Length, Length, Length, Length);
  reinterpret_cast<Routine>(routine)(addresses..., 1, 1, 1, 1, 1, 1);
}

/// Whether the library's integers have 64 bits, as those of SciPy and OpenBLAS may. It shows in how
/// many bytes of `info` the factorisation of an empty matrix clears.
inline bool has_wide_integers() {
  static const bool is_wide = [] {
    const std::int64_t order = 0, leading = 0x1'0000'0001;  // Valid in either width.
    std::int64_t info = -1;
    const double matrix = 0;
    call_with_addresses(library().dpotrf, "L", &order, &matrix, &leading, &info);
    return info == 0;
  }();
  return is_wide;
}

inline Index largest_integer() {
  return has_wide_integers() ? std::numeric_limits<Index>::max()
                             : std::numeric_limits<std::int32_t>::max();
}

inline void require_countable(Index size, Index largest = largest_integer()) {
  if (size <= largest) return;
  throw InvalidInput("the problem needs a matrix or workspace of size ", size,
                     ", past LAPACK's limit of ", largest, "\nhint: use fewer rows or columns");
}

/// The k-th of the library's integers in some memory.
inline Index integer_at(const void* memory, Index k) {
  const auto read = [&](auto value) -> Index {
    std::memcpy(&value, static_cast<const char*>(memory) + k * sizeof value, sizeof value);
    return value;
  };
  return has_wide_integers() ? read(std::int64_t{}) : read(std::int32_t{});
}

/// One of the library's integers.
class Integer {
 public:
  explicit Integer(Index value = 0) : memory_(value) {
    if (has_wide_integers()) return;
    require_countable(value);
    const auto narrow = static_cast<std::int32_t>(value);
    std::memcpy(&memory_, &narrow, sizeof narrow);
  }
  [[nodiscard]] Index value() const { return integer_at(&memory_, 0); }

 private:
  std::int64_t memory_;
};

/// Room for an array of integers of either width, all 0. Read it with integer_at.
using Integers = std::vector<std::int64_t>;

/// Fortran takes everything by address. Pointers and strings pass as they are.
template <class T>
const void* address(const T& argument) {
  if constexpr (std::is_pointer_v<T>) {
    return argument;
  } else {
    return &argument;
  }
}

template <class T>
auto converted(T argument) {
  if constexpr (std::is_integral_v<T>) {
    return Integer(argument);
  } else {
    return argument;
  }
}

/// Integers of any type become the library's; one that is too large throws InvalidInput.
template <class... Arguments>
void call(void* routine, Arguments... arguments) {
  // Small calls come without a BlasThreads, and MKL would spread even those.
  std::optional<OwnThreads> single;
  if (OwnThreads::is_loose()) single.emplace(1, OwnThreads::users_limit());
  call_with_addresses(routine, address(converted(arguments))...);
}

}  // namespace ridgeback::linalg::fortran
