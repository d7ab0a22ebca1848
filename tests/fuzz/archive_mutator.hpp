#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ridgeback::fuzz {

/// Changes the saved file in the first `size` bytes of `room`, and returns its new size. Most
/// changes are to one value or tensor, under a header and a checksum that match.
std::size_t mutate_archive(const char* format, std::span<std::uint8_t> room, std::size_t size,
                           unsigned seed);

}  // namespace ridgeback::fuzz

#define RIDGEBACK_MUTATE_ARCHIVES(format)                                              \
  extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, \
                                                 std::size_t most, unsigned seed) {    \
    return ridgeback::fuzz::mutate_archive(format, {data, most}, size, seed);          \
  }
