#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace ridgeback::table {

/// The descriptor of a new file in the temporary folder that has no name; −1 and errno on failure.
[[nodiscard]] int open_temporary_file();

/// A temporary file of doubles that only this process can reach. It has no name, so it is gone
/// however the process ends. Several threads may use it at once. Every failure throws FileError.
class Spill {
 public:
  Spill();
  ~Spill();
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;

  /// `first` counts doubles.
  void write(std::ptrdiff_t first, std::span<const double> values) const;
  void read(std::ptrdiff_t first, std::span<double> values) const;

 private:
  template <class Byte, class Move>
  void transfer(std::ptrdiff_t first, std::span<Byte> bytes, Move move) const;
  [[noreturn]] void fail() const;

  int descriptor_;
};

}  // namespace ridgeback::table
